"""The bridge: our agents in an unmodified oTree app, over HTTP. oTree is never imported."""
