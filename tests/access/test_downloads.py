from pathlib import PurePath

from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from pages.server import downloads


def test_a_download_outlasts_other_visitors_redraws_but_not_for_ever(monkeypatch):
    files = MediaFileManager(MemoryMediaFileStorage("/media"))
    downloads.outlast_other_pages(files)
    button = files.add_deferred(lambda: b"id,prediction", "text/csv", "1.2")
    made = PurePath(files.execute_deferred(button)).stem
    for _ in range(20):
        files.remove_orphaned_files()
    assert files.read_file(made).content == b"id,prediction"

    monkeypatch.setattr(downloads, "GRACE_SECONDS", 0)
    files.remove_orphaned_files()
    assert files.read_file(made) is None
