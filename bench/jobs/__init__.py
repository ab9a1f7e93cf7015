"""One module for each area of the product, each with a list named JOBS."""
