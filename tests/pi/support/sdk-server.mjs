// A server on pi's SDK, with a session for each user, all at once. It prints each session's entries.
// Its arguments are pi's module, our extension, the number of users, and whether they share one loaded extension.
const [sdk, extension, userCount, sharing] = process.argv.slice(2);
const { createAgentSession, DefaultResourceLoader, ModelRuntime, SessionManager } = await import(sdk);

const [cwd, agentDir] = [process.cwd(), process.env.PI_CODING_AGENT_DIR];
const modelRuntime = await ModelRuntime.create({
	authPath: `${agentDir}/auth.json`,
	modelsPath: `${agentDir}/models.json`,
});
const { default: secateur } = await import(extension);

async function newLoader() {
	const loader = new DefaultResourceLoader({ cwd, agentDir, extensionFactories: [secateur] });
	await loader.reload();
	return loader;
}

const shared = sharing === "shared" ? await newLoader() : undefined;
const sessions = [];
for (let user = 0; user < Number(userCount); user++) {
	const { session } = await createAgentSession({
		cwd,
		agentDir,
		modelRuntime,
		model: modelRuntime.getModel("scripted", "test-model"),
		resourceLoader: shared ?? (await newLoader()),
		sessionManager: SessionManager.inMemory(cwd),
	});
	sessions.push(session);
}

await Promise.all(
	sessions.map(async (session, user) => {
		await session.prompt("Hello.");
		let results = 0;
		// Every second user stops a run half-way.
		session.subscribe(({ type }) => {
			if (type === "tool_execution_end" && ++results === 5 && user % 2 === 1) session.abort();
		});
		await session.prompt(`I am tenant-${user}. Audit the modules.`);
		await session.prompt("Who am I?");
	}),
);
const entries = sessions.map(({ sessionManager }) => sessionManager.getEntries());
process.stdout.write(JSON.stringify(entries), () => process.exit());
