"""The Bittensor envelope: body hashes, signatures and the two transports."""
