# Gives the head of compose.yaml one GPU.
services:
  head:
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
