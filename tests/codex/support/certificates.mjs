import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../support/index.mjs";

/** A new authority, and the `tls` options for a server on loopback that it vouches for. */
export function newCertificates() {
	const cwd = temporaryFolder();
	const issue = (name, more) => {
		const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
		const args = `req -x509 -days 2 -subj /CN=${name} ${key} -out ${name}.pem ${more}`;
		execFileSync("openssl", args.trim().split(" "), { cwd, stdio: "pipe" });
	};
	issue("authority", "");
	const extensions = "-addext subjectAltName=IP:127.0.0.1,DNS:localhost -addext basicConstraints=CA:FALSE";
	issue("server", `-CA authority.pem -CAkey authority.key ${extensions}`);
	const [key, cert] = ["server.key", "server.pem"].map((name) => readFileSync(join(cwd, name)));
	return { authority: join(cwd, "authority.pem"), tls: { key, cert } };
}
