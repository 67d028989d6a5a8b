"""Who can speak to whom: graphs, their files, and where each group sits on them."""
