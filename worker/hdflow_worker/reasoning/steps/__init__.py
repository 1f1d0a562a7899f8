"""One way to get or judge an answer in each file. The modes put them together."""
