import { fieldsOf } from "../host/fields.ts";
import { askCodex } from "./app-server.ts";
import type { UpstreamSettings, Workspace } from "./upstream.ts";

/** Has Codex look up each ChatGPT account's server, once. It does not apply that to a proxy's address itself. */
export function workspaceFinder(flags: string[], signal: AbortSignal): UpstreamSettings["workspaceOf"] {
	const known = new Map<string, Promise<Workspace | undefined>>();
	async function lookUp(account: string): Promise<Workspace | undefined> {
		const { workspaceRouting } = (await askCodex(flags, { "account/read": {} }, signal))["account/read"];
		if (!workspaceRouting) return undefined;
		if (fieldsOf(workspaceRouting).chatgptAccountId === account) return workspaceRouting as Workspace;
		throw new Error("the ChatGPT account has changed; start Codex again");
	}
	return (account) => {
		const workspace = known.get(account) ?? lookUp(account);
		known.set(account, workspace);
		// The next request tries again.
		workspace.catch(() => known.delete(account));
		return workspace;
	};
}
