"""What `hdflow serve --engine vllm`, Docker Compose and Kubernetes all do before vLLM starts.

The manifests mount this folder into vLLM's image, which has no hdflow. So its imports are relative, and it needs only
what vLLM itself installs: NumPy and the hub's client.
"""
