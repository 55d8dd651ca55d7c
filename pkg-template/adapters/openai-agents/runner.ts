import {
	type AgentInputItem,
	getDefaultModel,
	type Model,
	type NonStreamRunOptions,
	type RunConfig,
	RunContext,
	Runner,
	RunState,
} from "@openai/agents";
import { fieldsOf } from "../../host/fields.ts";
import { type AdapterOptions, refuse } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import { type AnyAgent, equip } from "./agents.ts";
import { prunedIn } from "./model.ts";
import { offerRecall } from "./recall.ts";
import { type PruningContext, type Run, settingsWith } from "./run.ts";

export type PruningOptions = AdapterOptions<AgentInputItem, PruningContext, string | Model>;

type Input = string | AgentInputItem[] | RunState<unknown, AnyAgent>;

/**
 * A `Runner` that prunes each request, and gives its agents the recall tool. `config` is what `new Runner` takes.
 *
 * It prunes at the model, since the SDK stores a run's input in the session as `callModelInputFilter` left it.
 */
export function pruningRunner(options: PruningOptions = {}, config: Partial<RunConfig> = {}): Runner {
	const pruner = new Pruner("openai-agents", options);
	checkNoteModel(pruner.noteModel);
	const runner = new Runner(config);
	const getModel = (name?: string) => runner.config.modelProvider.getModel(name);

	const runAgent = async (agent: AnyAgent, input: Input, runOptions: NonStreamRunOptions<unknown> = {}) => {
		const runContext = contextOf(input, runOptions.context);
		// The tool reads the history, which a run that leaves it to the server does not have.
		const isOnServer = Boolean(runOptions.previousResponseId || runOptions.conversationId);
		const recallName = pruner.isShadow || isOnServer ? undefined : pruner.recallName;
		offerRecall(runContext, recallName);
		await pruner.guard(undefined, () => equip(agent, recallName));

		let agentName = input instanceof RunState ? input._currentAgent.name : agent.name;
		let sessionId: Promise<string> | undefined;
		const context = async () => {
			sessionId ??= runOptions.session?.getSessionId();
			return { conversationId: (await sessionId) ?? config.groupId, agent: agentName, runContext: runContext.context };
		};
		const run: Run = { pruner, context, getModel };

		// A run reaches its models through the config, so it has a runner of its own. Its events go to the user's listeners.
		const own = new Runner(configFor(run, config));
		own.emit = (type, ...args) => {
			if (type === "agent_start") agentName = (args[1] as AnyAgent).name;
			return runner.emit(type, ...args);
		};
		return own.run(agent, input, { ...runOptions, context: runContext });
	};
	runner.run = runAgent as Runner["run"];
	return runner;
}

/** An agent that is used as a tool inherits the provider and the model, and so is pruned as a part of the run. */
function configFor(run: Run, config: Partial<RunConfig>): Partial<RunConfig> {
	const { model, modelSettings } = config;
	return {
		...config,
		modelProvider: { getModel: async (name) => prunedIn(run, await run.getModel(name), name || getDefaultModel()) },
		model: typeof model === "object" ? prunedIn(run, model) : model,
		modelSettings: settingsWith(modelSettings, run),
	};
}

/** The object that the SDK will hand to the run's tools. */
function contextOf(input: Input, given: unknown): RunContext<unknown> {
	if (input instanceof RunState) return input._context;
	return given instanceof RunContext ? given : new RunContext(given);
}

function checkNoteModel(model: unknown): void {
	if (model === undefined || typeof model === "string" || typeof fieldsOf(model).getResponse === "function") return;
	refuse("notes.model", "must be a model of the Agents SDK, or the name of one");
}
