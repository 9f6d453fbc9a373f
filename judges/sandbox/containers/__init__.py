"""Working copies in containers, run by Podman or Docker."""
