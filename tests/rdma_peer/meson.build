# tests/test_soft_roce.py runs this in its guest.
executable('rdma_peer', files('peer.c'), dependencies: dependency('libibverbs'))
