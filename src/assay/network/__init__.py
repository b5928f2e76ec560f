"""Reaching servers from a company's network, for models, forges and git alike."""
