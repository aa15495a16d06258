// Requests for a snapshot of the desk: the list, and the proposals that are open or next.
import { toastLater } from "../toasts.js";

const PATIENCE_MS = 30_000;

export class Failure extends Error {}

/** The answer's JSON, or null if it has none. A refusal of the form is an answer too; anything else is a Failure. */
export async function request(url, options = {}) {
  // As an htmx request, an expired sign-in is answered with a header instead of the sign-in page.
  const headers = { Accept: "application/json", "HX-Request": "true", "HX-Current-URL": location.href };
  let response;
  try {
    response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
  } catch {
    throw new Failure("The server did not answer.");
  }
  const signIn = response.headers.get("HX-Redirect");
  if (signIn) {
    if (options.method === "POST") toastLater("Your sign-in had expired, so that was not recorded. What you typed is kept.");
    location.assign(signIn);
    throw new Failure("Your sign-in has expired.");
  }
  if (response.ok) return null;
  const refusal = new URLSearchParams(response.headers.get("X-Refusal") ?? "").get("message");
  throw new Failure(refusal ?? "Reload the page and try again.");
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(template.content.firstElementChild);
}
