"""The editors' web page. It runs apart from the nodes, and changes a store as the commands do."""
