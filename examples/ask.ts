// The client from TypeScript, on a server. In this folder:
//
//   sentinel client
//   SENTINEL_KEY=... deno run --allow-net --allow-env ask.ts "Should we renew Acme's contract?"
import { ModelError, Sentinel } from "./client.js";

const sentinel = new Sentinel({
  url: Deno.env.get("SENTINEL_URL") ?? "http://127.0.0.1:8000",
  token: Deno.env.get("SENTINEL_KEY"),
});

try {
  for await (const { event, data } of sentinel.askStream({ question: Deno.args[0] })) {
    if (event === "history") {
      console.log(`Recalled: ${data.history.map((memory) => memory.id).join(", ")}`);
    } else {
      console.log(`${data.standing.outcome}, ${data.standing.risk_level}: ${data.standing.recommendation}`);
      for (const { memory_id, quote } of data.citations) console.log(`[${memory_id}] ${quote}`);
    }
  }
} catch (error) {
  if (!(error instanceof ModelError)) throw error;
  console.error(`The model failed (${error.code}): ${error.detail}`);
  Deno.exit(1);
}

for await (const decision of sentinel.listDecisions({ review: "pending" })) {
  console.log(`Awaiting review: ${decision.question}`);
}
