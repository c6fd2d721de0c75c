"""The tests that share one run of test/data/roots.yaml on the real kubelet."""
