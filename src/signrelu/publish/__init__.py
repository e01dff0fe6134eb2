"""Running the notebooks, and making pages and the book from them."""
