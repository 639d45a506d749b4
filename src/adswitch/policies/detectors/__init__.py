"""Change detectors, which `policies.restarting` joins to a policy."""
