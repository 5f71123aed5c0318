"""Acting, exploring and evaluating. Nothing here imports torch."""
