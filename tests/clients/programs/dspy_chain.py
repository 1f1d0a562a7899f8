"""A format of the caller's own, one of whose tags looks like a model's thinking."""

import os

import dspy

dspy.configure(lm=dspy.LM("openai/hdflow", api_base=os.environ["OPENAI_BASE_URL"]))
prediction = dspy.Predict("question -> reasoning, answer: int")(question="What is 6 times 7?")
assert prediction.reasoning == "Six sevens."
print(prediction.answer)
