export const EXAMPLES = {
  Counting: { problem: "How many integers from 1 to 2000 have digits that add up to 12?" },
  Fractions: {
    problem:
      String.raw`Write $\frac{1}{2 \cdot 3} + \frac{1}{3 \cdot 4} + \dots + \frac{1}{19 \cdot 20}$ as a fraction.`,
  },
  Dates: { problem: "Seeds are sown on 9 October 2027 and harvested 150 days later. On what date is the harvest?" },
  "With a check": {
    problem: "Find a four-digit perfect square that ends in 9 and leaves a remainder of 3 when divided by 11.",
    check: `def check(answer):
    n = int(answer)
    return (1000 <= n <= 9999
        and round(n ** 0.5) ** 2 == n
        and n % 10 == 9 and n % 11 == 3)`,
  },
  "A table": {
    problem: "How many kilograms of honey did the hives by the orchard give in all?",
    files: {
      "hives.csv": "hive,site,kg\nA,orchard,23.5\nB,meadow,17\nC,orchard,19.25\nD,heath,31\nE,orchard,26\n",
    },
  },
  Code: {
    problem: "Write a Python function runs(text) that shortens each run of a letter, so that 'aaabcc' becomes 'a3bc2'.",
    tests: `assert runs("aaabcc") == "a3bc2"
assert runs("abba") == "ab2a"
assert runs("") == ""`,
  },
  JSON: {
    problem: "A farm has hens and goats, with 30 heads and 74 legs in all. How many of each are there?",
    answer_schema: `{
  "type": "object",
  "properties": {
    "hens": {"type": "integer"},
    "goats": {"type": "integer"}
  },
  "required": ["hens", "goats"]
}`,
  },
};
