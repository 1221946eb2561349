"""SigLIP: a second opinion, which knows attributes and fine kinds but finds no boxes."""
