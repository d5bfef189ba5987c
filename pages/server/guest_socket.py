"""A guest's socket, without the parts of Streamlit's protocol that are meant for the developer."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from vardass_engine.paths import APP_ROOT

# Others would list the checkout's files, empty everyone's caches or write to the owner's folders.
_ALLOWED = ("rerun_script", "stop_script", "file_urls_request", "app_heartbeat")
_ALLOWED_OPERATIONS = ("deferred_file", "dataframe_chunk")


class GuestSocket:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def receiving() -> Message:
            while (frame := (message := await receive()).get("bytes")) and not _is_allowed(frame):
                pass
            return message

        async def sending(message: Message) -> None:
            frame = message.get("bytes")
            await send({**message, "bytes": _without_script_path(frame)} if frame else message)

        await self._app(scope, receiving, sending)


def _is_allowed(frame: bytes) -> bool:
    request = BackMsg.FromString(frame)
    operations = map(request.backend_operation_request.HasField, _ALLOWED_OPERATIONS)
    return request.WhichOneof("type") in _ALLOWED or any(operations)


def _without_script_path(frame: bytes) -> bytes:
    if bytes(APP_ROOT) not in frame:
        return frame
    message = ForwardMsg.FromString(frame)
    if message.HasField("new_session"):
        message.new_session.main_script_path = "app.py"
    return message.SerializeToString()
