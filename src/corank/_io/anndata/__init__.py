"""What a picture in an AnnData was made from."""
