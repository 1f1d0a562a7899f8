import { hold } from "./files.js";

const HIVES = "hive,site,kg\nA,orchard,23.5\nB,meadow,17\nC,orchard,19.25\nD,heath,31\nE,orchard,26\n";

/** Each is the form's entries. */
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
    files: [hold(new File([HIVES], "hives.csv"), "example")],
  },
  Code: {
    problem: "Write a Python function runs(text) that shortens each run of a letter, so that 'aaabcc' becomes 'a3bc2'.",
    tests: `assert runs("aaabcc") == "a3bc2"
assert runs("abba") == "ab2a"
assert runs("") == ""`,
  },
  Labels: {
    problem: "The parcel came on time, but my card shows the same payment twice.",
    instructions: "Send the customer's message to the right team.",
    labels: `billing | charges, refunds and invoices
delivery | late, lost or damaged parcels
account | signing in and personal details`,
  },
  "A record": {
    problem: `Corner Bakery, 4 Mill Lane
12 March 2027
2 rye loaves      7.60
1 almond tart     3.25
Total            10.85
Cash             20.00`,
    answer_schema: `{
  "type": "object",
  "properties": {
    "shop": {"type": "string"},
    "date": {"type": "string"},
    "total": {"type": "number"}
  },
  "required": ["shop", "date", "total"]
}`,
  },
  Documents: {
    problem: "How long do I have to return a tent?",
    documents: [
      "Orders leave our store within two working days. Delivery is free above 50 euros.",
      "Clothing may be returned within 30 days. Tents and stoves may be returned within 14 days, if unused.",
    ],
  },
};
