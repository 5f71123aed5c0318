"""Pictures, statistics and the HTML report."""
