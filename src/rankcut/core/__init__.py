"""Each class's scores, sorted once; everything else is a search or a sum over them."""
