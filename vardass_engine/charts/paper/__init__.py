"""The pictures of what `vardass_engine.paper` computes, for the Method page and as files."""
