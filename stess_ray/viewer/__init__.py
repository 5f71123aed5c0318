"""The cell and its episodes in 3D, in a browser. docs/view.md explains the page."""
