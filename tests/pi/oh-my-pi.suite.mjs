// Started by oh-my-pi.test.mjs.
import { ohMyPi } from "./support/hosts.mjs";
import {
	testControlsOfOlderHost,
	testLongTask,
	testManualCompaction,
	testOverflow,
	testSettings,
} from "./support/scenarios.mjs";

testLongTask(ohMyPi, { commits: true });
testOverflow(ohMyPi);
testSettings(ohMyPi);
testControlsOfOlderHost(ohMyPi);
testManualCompaction(ohMyPi, { compaction: { methodOrder: ["soft"] } });
