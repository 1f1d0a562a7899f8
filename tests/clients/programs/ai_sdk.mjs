// A streamed run with a tool, and structured output, over both APIs.
import assert from "node:assert";
import { openai } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const tools = { crates_in: tool({ inputSchema: z.object({ warehouse: z.literal("north") }), execute: () => 6 }) };

for (const model of [openai("hdflow"), openai.chat("hdflow")]) {
  const prompt = "How many melons are in the north warehouse?";
  const run = streamText({ model, prompt, tools, stopWhen: stepCountIs(3) });
  for await (const part of run.fullStream) assert.notEqual(part.type, "error", JSON.stringify(part));
  assert.equal((await run.steps)[0].toolResults[0].output, 6);
  console.log(await run.text);

  const output = Output.object({ schema: z.object({ value: z.number() }) });
  assert.deepEqual((await generateText({ model, prompt: "What is 6 times 7?", output })).output, { value: 42 });
}
