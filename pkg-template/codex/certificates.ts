// The authorities that Codex trusts: the system's, and those of each variable that names some.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import type { Warn } from "../host/listeners.ts";

/** Where Debian, Fedora, SUSE and macOS keep the system's certificates as one file. */
const SYSTEM_BUNDLES = [
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
];
/** OpenSSL finds a certificate in a folder under a name such as 1a2b3c4d.0. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;
const FILE_VARIABLES = ["CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"];

/** Codex goes on without a file that it cannot read. So do we, but the user is told which. */
export function certificatesIn(env: NodeJS.ProcessEnv, warn: Warn): string[] {
	const warnOf = (variable: string, path: string) => (error: unknown) =>
		warn(`cannot read ${path}, which ${variable} names`, error);
	const [first = [], ...others] = FILE_VARIABLES.flatMap((variable) => {
		const file = env[variable];
		return file ? [textOf(file, warnOf(variable, file))] : [];
	});
	// With a file of the user's, Codex changes to a TLS library that reads a folder's files under any name.
	const isRead = (name: string) => first.length > 0 || HASHED_NAME.test(name);
	const inFolders = (env.SSL_CERT_DIR?.split(delimiter).filter(Boolean) ?? []).flatMap((folder) => {
		const names = orNone(() => readdirSync(folder), warnOf("SSL_CERT_DIR", folder));
		return names.filter(isRead).flatMap((name) => textOf(join(folder, name)));
	});
	return [...ofSystem(), ...first, ...others.flat(), ...inFolders];
}

function ofSystem(): string[] {
	const bundle = SYSTEM_BUNDLES.find(existsSync);
	// Node can read the keychain of macOS and the store of Windows from 22.15 on.
	const inStore = (tls as { getCACertificates?(store: string): string[] }).getCACertificates?.("system") ?? [];
	return [...tls.rootCertificates, ...inStore, ...(bundle ? textOf(bundle) : [])];
}

function textOf(file: string, onError?: (error: unknown) => void): string[] {
	return orNone(() => [readFileSync(file, "utf8")], onError);
}

function orNone(read: () => string[], onError?: (error: unknown) => void): string[] {
	try {
		return read();
	} catch (error) {
		onError?.(error);
		return [];
	}
}
