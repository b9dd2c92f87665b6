repo:
  namespace: starpu_incremental
  api: v2.0
