// Requests to the studio. This file's own address holds the token.
const API = new URL("../../api/", import.meta.url);

export class Refusal extends Error {
  name = "Refusal";
}

async function request(path, body) {
  const options =
    body === undefined
      ? {}
      : body instanceof Blob
        ? { method: "POST", body, headers: { "Content-Type": "application/octet-stream" } }
        : { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(new URL(path, API), options).catch(() => {
    throw new Refusal("The studio does not answer. Start penbot studio again, and open the address that it prints.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(detail ?? "The studio met a fault of its own. Its terminal has the details.");
}

/** With a body, which is JSON or a file, it is a POST. Throws a Refusal whose message is fit to show. */
export async function call(path, body) {
  return (await request(path, body)).json();
}

/** Saves the reply as a file. `ending` in the reply's headers, if any, replaces that of the name. */
export async function download(path, body, name) {
  const response = await request(path, body);
  const ending = response.headers.get("Penbot-Ending");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = ending ? name.replace(/\.[^.]*$/, ending) : name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** One call at a time: of those asked for meanwhile, only the last is made. */
export function latest(work) {
  let running = null;
  let wanted = null;
  async function drain() {
    try {
      while (wanted) {
        const given = wanted;
        wanted = null;
        await work(...given).catch((error) => {
          if (!wanted) throw error;
        });
      }
    } finally {
      running = null;
    }
  }
  return (...given) => {
    wanted = given;
    return (running ??= drain());
  };
}

export function unpack(text, Type = Float32Array) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Type(bytes.buffer);
}
