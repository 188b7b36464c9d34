"""What runs inside an action process. The worker's own process imports none of it."""
