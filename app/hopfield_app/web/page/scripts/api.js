// The service's HTTP API. Paths are relative, so that the page also works under a proxy's prefix.

import { showProgress } from "./activity.js";
import { askForToken, token } from "./token.js";

/** Browsers resolve the segments "." and "..", even when encoded, so the API takes them after an "=". */
function networkPath(name) {
  return `v1/networks/${/^\.\.?$/.test(name) ? "=" : ""}${encodeURIComponent(name)}`;
}

export const listNetworks = async () => (await request("GET", "v1/networks")).networks;
export const deleteNetwork = (name) => request("DELETE", networkPath(name));
export const getPatterns = (name, query) => request("GET", `${networkPath(name)}/patterns?${form(query)}`);
export const getWeights = (name, query) => request("GET", `${networkPath(name)}/weights?${form(query)}`);
/** `action` is store, recall, read, forget, retrain or evaluate. */
export const post = (name, action, body) => request("POST", `${networkPath(name)}/${action}`, body);

export const submitSolve = (body) => request("POST", "v1/jobs/solve", body);
export const jobStatus = (id) => request("GET", `v1/jobs/${id}`);
export const jobResult = (id) => request("GET", `v1/jobs/${id}/result`);
export const deleteJob = (id) => request("DELETE", `v1/jobs/${id}`);

/** A multipart body of files and options. */
export function upload(files, options) {
  const body = form(options, new FormData());
  for (const file of files) body.append("files", file);
  return body;
}

function form(options, into = new URLSearchParams()) {
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && value !== "") into.append(name, value);
  }
  return into;
}

async function request(method, path, body) {
  while (true) {
    const { status, response } = await send(method, path, body);
    if (status >= 200 && status < 300) return response;
    const readOnly = response?.error === "read_only_token";
    if ((status === 401 || readOnly) && await askForToken({ readOnly })) continue;
    throw new Error(response?.message ?? `The service answered with status ${status}.`);
  }
}

/** Unlike fetch, XMLHttpRequest tells how far an upload has come. */
function send(method, path, body) {
  return new Promise((resolve, reject) => {
    const exchange = new XMLHttpRequest();
    exchange.open(method, path);
    exchange.responseType = "json";
    exchange.onload = () => resolve(exchange);
    exchange.onerror = () => reject(new Error("The service cannot be reached. Is it still running?"));
    if (token()) exchange.setRequestHeader("Authorization", `Bearer ${token()}`);
    if (body instanceof FormData) {
      exchange.upload.onprogress = (event) => showProgress(event.loaded / event.total);
      exchange.upload.onloadend = () => showProgress(null);
      exchange.send(body);
    } else {
      if (body) exchange.setRequestHeader("Content-Type", "application/json");
      // JSON writes NaN as null, which is how the API spells an unknown neuron.
      exchange.send(JSON.stringify(body));
    }
  });
}
