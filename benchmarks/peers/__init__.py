"""Other people's libraries, set up to do the same work as stess_ray as fast as they can."""
