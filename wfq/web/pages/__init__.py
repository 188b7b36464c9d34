"""The pages: HTML made on the server, with a little script to keep it live."""
