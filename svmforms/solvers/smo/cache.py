def cached(gram, dtype, cache_bytes):
    return gram
