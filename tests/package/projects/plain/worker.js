import * as full from "./node_modules/stridelab/lib/index.js";
import * as kernels from "./node_modules/stridelab/lib/kernels.js";
import { use } from "./use.js";

postMessage(await use(full, kernels).catch(String));
