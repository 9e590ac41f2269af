"""AnnData, by the conventions of scverse and the records that scanpy keeps."""
