const PATIENCE_MS = 8000, PATIENCE_FOR_EDITS_MS = 90000; // An edit may have to compile a policy.

export class Failure extends Error {
  constructor(message, status = 0, field = null) {
    super(message);
    Object.assign(this, { status, field });
  }
}

export async function fetched(path, { method = "GET", body, key = sessionStorage.adminKey, patient = method !== "GET" } = {}) {
  const signal = patient && method === "GET" ? null : AbortSignal.timeout(patient ? PATIENCE_FOR_EDITS_MS : PATIENCE_MS);
  const response = await fetch(path, { method, signal, headers: { Authorization: `Bearer ${key}` }, body: JSON.stringify(body) }).catch(() => {
    throw new Failure("The service does not answer.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `the service answered with status ${response.status}` }));
  // A refusal may begin with the setting that it is about.
  const [, field, reason] = /^(?:([a-z_]+)[\w.]*: )?(?:Value error, )?(.*)$/s.exec(String(detail));
  throw new Failure(`${reason[0].toUpperCase()}${reason.slice(1)}.`, response.status, field);
}

export const api = async (path, options) => (await fetched(path, options)).json();
export const pathOf = (name) => `v1/experiments/${encodeURIComponent(name)}`;
export const outlookOf = (name) => api(`dashboard/experiments/${encodeURIComponent(name)}`);

// Reads the arms afresh, so that one which was added elsewhere stays, and a deleted experiment stays deleted.
export async function edit(name, change) {
  const { arms, results } = await outlookOf(name);
  return api(pathOf(name), { method: "PUT", body: change(arms.filter((arm) => results.arms[arm].status !== "retired")) });
}
