"""The comparisons of an answer with its gold that need no sandbox, which graders and audits share."""
