// Generated from package schemas/api by "make generate". Do not edit.

export type AccountResult = {
  taskId: string;
  markdown: string;
  sharedChanges?: Array<SharedChange>;
};

export type Actor = {
  door: string;
  user?: string;
  sessionId?: string | null;
};

export type AdapterConformanceResult = {
  adapter: ListedAdapter;
  cases: Array<ConformanceCase>;
};

export type AdapterInfo = {
  id: string;
  contractVersion: number;
  capabilities: Capabilities;
};

export type AdapterListResult = {
  adapters: Array<ListedAdapter>;
  userConfigPath: string;
};

export type AdapterRegisterResult = {
  adapter: ListedAdapter;
  changed: boolean;
  adapters: Array<ListedAdapter>;
  userConfigPath: string;
};

export type AdapterRegistration = {
  id: string;
  path: string;
  capabilities?: Capabilities;
  sha256?: string;
};

export type AdapterRemoveResult = {
  adapter: ListedAdapter;
  usedBy: Array<string>;
  adapters: Array<ListedAdapter>;
  userConfigPath: string;
};

export type AdvanceBoundaries = {
  automaticRetry: boolean;
  recursiveDispatch: boolean;
  mutatesDependencies: boolean;
  integrates: boolean;
  reviews: boolean;
  authorizesRelease: boolean;
};

export type Agent = {
  id: string;
  adapter: string;
  command: string;
  commandSource: string;
  args: Array<string>;
  versionArgs?: Array<string>;
};

export type AgentAddResult = {
  added: boolean;
  agent: AgentConfig;
  config: ProjectConfig;
};

export type AgentCheck = {
  name: string;
  adapter: string;
  command: string;
  commandSource: string;
  compatible: boolean;
  available: boolean;
  resolvedCommand: string | null;
  version: string | null;
  code?: string;
  details?: string;
  hint?: string;
  warning?: string;
};

export type AgentCommand = {
  command?: string;
  args?: Array<string>;
  versionArgs?: Array<string>;
  goodFor?: string;
};

export type AgentConfig = {
  id: string;
  adapter: string;
  command?: string;
  args?: Array<string>;
  versionArgs?: Array<string>;
  goodFor?: string;
};

export type AgentDoctorResult = {
  agents: Array<CheckedAgent>;
  adapters: Array<AdapterInfo>;
};

export type AgentListResult = {
  agents: Array<Agent>;
  workflow: Workflow;
  adapters: Array<AdapterInfo>;
};

export type AgentRecord = {
  agent: string;
  state: string;
  details: string;
  related_commit: string;
  updated_at: string;
  taskId?: string;
  subtaskId?: string;
};

export type AgentSettings = {
  id: string;
  adapter: string;
  command: string;
  commandSource: string;
  args: Array<string>;
  versionArgs?: Array<string>;
  argsSource: string;
  project: AgentCommand;
  user: AgentCommand;
  defaultCommand: string;
  fault: RuntimeError | null;
};

export type AgentSettingsResult = {
  agents: Array<AgentSettings>;
  workflow: Workflow;
  checks: Array<Check>;
  userConfigPath: string;
  projectConfigPath: string;
};

export type AgentState = {
  state: string;
  stopped: boolean;
  failed: boolean;
  pendingNew: number;
  pendingProcessing: number;
  hasWork: boolean;
};

export type Attention = {
  kind: string;
  taskId?: string;
  subtaskId?: string;
  sessionId?: string | null;
  agentId?: string;
  workspaceId?: string;
  title?: string;
  message: string;
  details?: string;
  since: string;
  caveats?: Array<string>;
  questionId?: string;
  next: string | null;
  action?: UserAction;
};

export type AttentionResult = {
  attention: Array<Attention>;
  warnings: Array<string>;
};

export type Brief = {
  role: string;
  taskId: string;
  subtaskId: string | null;
  round: number;
  title: string;
  spec: string;
  goal?: string;
  feedback: string;
  writeIntent: Array<string> | null;
  startCommit: string | null;
  inCheckout?: boolean;
  userChanges?: Array<string>;
  directory: string;
  branch: string;
  checks?: Array<Check>;
  baseFailures?: Array<CheckResult>;
  declarations?: Declarations;
  outline?: Outline;
  projectInstructions?: Array<InstructionFile>;
  conventions?: Array<string>;
  siblings?: Array<Sibling>;
  earlier?: Earlier;
  planning?: PlanningBrief | null;
  review?: ReviewBrief | null;
  conflict?: Conflict | null;
};

export type BriefResult = {
  brief: Brief;
  instructions?: string;
};

export type BusCleanResult = {
  removed: boolean;
  messages: number;
};

export type BusDiagnostics = {
  invalid_state_records: number;
  quarantined_messages: number;
};

export type BusInitResult = {
  success: boolean;
  bus: string;
};

export type BusListResult = {
  messages: Array<Message>;
  total: number;
};

export type BusRecoverResult = {
  recovered: Array<RecoveredMessage>;
};

export type BusSendResult = {
  message: Message;
  duplicate: boolean;
  report?: ReportResult | null;
};

export type BusStateResult = {
  state: AgentRecord;
};

export type BusStatusResult = {
  bus: string;
  config: ProjectConfig;
  states: Record<string, AgentRecord | null>;
  queues: Record<string, Queue>;
  diagnostics: BusDiagnostics;
};

export type Capabilities = {
  detection: boolean;
  configuration: boolean;
  oneShotLaunch: boolean;
  persistentSession: boolean;
};

export type Cause = {
  kind: string;
  taskId?: string;
  subtaskId?: string;
  workspaceId?: string;
  agent?: string;
  adapter?: string;
  program?: string;
  check?: string;
  path?: string;
  branch?: string;
  commit?: string | null;
  digest?: string;
  values?: Array<string>;
};

export type Check = {
  name: string;
  command: Array<string>;
  timeLimit?: string;
  dir?: string;
  allow?: Array<string>;
};

export type CheckResult = {
  name: string;
  command: Array<string>;
  passed: boolean;
  exitCode: number | null;
  signal?: number | null;
  timedOut?: boolean;
  durationMs: number;
  output: string;
  truncated?: boolean;
  logPath?: string;
  confinement?: string;
  obstacle?: string;
  flaky?: boolean;
  excused?: boolean;
  symptoms?: string;
  testChange?: TestChange | null;
};

export type CheckRun = {
  state: string;
  commit: string | null;
  names: Array<string>;
  results: Array<CheckResult>;
  sequence: number;
  startedAt?: string;
  finishedAt?: string;
  suspects?: Array<string>;
};

export type CheckedAgent = {
  id: string;
  adapter: string;
  command: string;
  commandSource: string;
  args: Array<string>;
  versionArgs?: Array<string>;
  available: boolean;
  resolvedCommand: string | null;
  version: string | null;
  code?: string;
  details?: string;
  hint?: string;
  warning?: string;
};

export type ChecksResult = {
  checks: Array<Check>;
  suggested: Array<SuggestedCheck>;
  suggestedSetup?: Array<string>;
};

export type Cleanup = {
  removedAt: string;
  savedRef?: string;
};

export type CleanupOutcome = {
  subtaskId: string;
  worktree: WorktreeFacts | null;
  session: SessionFacts | null;
  status: string;
};

export type ClusterSettings = {
  url?: string;
  name?: string;
  credentials?: string;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
  workerCredentials?: string;
  workerSilence?: string;
  allowUnsynced?: boolean;
  repository?: string | null;
  inUse?: boolean;
};

export type CollectedWorktree = {
  taskId: string;
  subtaskId?: string;
  path: string;
  bytes: number;
  savedBytes: number;
  freedBytes: number;
  savedRef?: string;
  kept?: RuntimeError | null;
};

export type ConfigListResult = {
  path: string;
  config: UserConfig;
  projectPath?: string;
  project?: ProjectConfig | null;
  cluster?: ClusterSettings | null;
};

export type ConfigTrustResult = {
  path: string;
  config: ProjectConfig;
  changed: boolean;
};

export type ConfigValueResult = {
  path: string;
  key: string;
  value: unknown;
  next?: string;
};

export type Conflict = {
  subtaskId: string;
  paths: Array<string>;
  commit: string | null;
  onto: string | null;
};

export type ConformanceCase = {
  name: string;
  ok: boolean;
  reason?: string;
  details?: string;
};

export type Credential = {
  kind: string;
  path: string;
  line: number;
  commit?: string | null;
};

export type Declarations = {
  fixes?: Array<string>;
  changesTests?: string;
};

export type Delivery = {
  id: string;
  state: string;
  reason?: string;
  otherQuestion?: boolean;
};

export type Dependency = {
  id: string;
  state: string;
};

export type DiffResult = {
  from: string | null;
  to: string | null;
  files: Array<FileChange>;
  patch: string;
  uncommittedPaths?: Array<string>;
  worktreePath?: string;
  savedRef?: string;
  patchBase64?: string;
  truncated: boolean;
};

export type DiscoverResult = {
  agents: Array<DiscoveredAgent>;
  availableCommands: Array<string>;
  configuredAgents: Array<string>;
  detectedButNotConfigured: Array<string>;
  userConfigPath: string;
  projectConfigPath: string | null;
  adapters: Array<AdapterInfo>;
  suggestedChecks: Array<SuggestedCheck>;
  suggestedSetup?: Array<string>;
};

export type DiscoveredAgent = {
  command: string;
  available: boolean;
  resolvedCommand: string | null;
  version: string | null;
  code?: string;
  details?: string;
  hint?: string;
  warning?: string;
  configured: boolean;
  configuredAgent: string | null;
  adapter: string;
  status: string;
};

export type DiskUse = {
  journalBytes: number;
  safetyCopyBytes: number;
  snapshotBytes: number;
  sessionLogBytes: number;
  checkLogBytes: number;
  worktreeBytes: number;
  setAsideBytes: number;
  savedFileBytes: number;
  reserveBytes: number;
  otherBytes: number;
  totalBytes: number;
};

export type Dispatch = {
  round: number;
  implementer: string;
  adapter: string;
  command: string;
  commandSource: string;
  dispatchedAt: string;
  sessionId: string | null;
  reusedSession: boolean;
  worker?: string;
  timeLimit?: string;
};

export type DispatchAgent = {
  id: string;
  adapter: string;
  command: string;
  commandSource: string;
  available: boolean;
  resolvedCommand: string;
};

export type DispatchSession = {
  id: string | null;
  agent: string;
  adapter: string;
  role?: string;
  command: string;
  resolvedCommand: string;
  args: Array<string>;
  cwd: string;
  pid: number | null;
  hostPid: number | null;
  state: string;
  needsInput: boolean;
  question?: string;
  questionId?: string;
  turnEnded?: boolean;
  resumedConversation?: string;
  createdAt: string;
  lastActivityAt: string;
  exitCode: number | null;
  signal: number | null;
  error: string | null;
  worker?: string;
  taskId?: string;
  subtaskId?: string;
  workspaceId?: string;
  reused: boolean;
};

export type Doctor = {
  ok: boolean;
  checks: Array<AgentCheck>;
};

export type DoctorResult = {
  checks: Array<HealthCheck>;
};

export type DroppedWork = {
  refs: Array<string>;
  bytes: number;
};

export type Duty = {
  id: string;
  role: string;
  state: string;
  commit: string | null;
  implementer: string;
  spec: string;
  round: number;
  createdAt: string;
  updatedAt: string;
  startedAt?: string;
  finishedAt?: string;
  implementationCommit: string | null;
  evidence: Array<Evidence>;
  lastError: RuntimeError | null;
  sessionId: string | null;
  dispatch?: Dispatch | null;
  stopReason?: string | null;
  timeLimit?: string;
  worktreePath: string | null;
  branch: string | null;
  savedRef?: string;
  worktreeRemoved?: boolean;
  attention?: string;
};

export type Earlier = {
  summaries?: Array<Summary>;
  interruption?: string;
  formerSpec?: string;
  leftCommit?: string | null;
  leftPaths?: Array<string>;
  reviewedCommit?: string | null;
};

export type ErrorArtifact = {
  path: string;
  lastOutput: string;
};

export type Estimates = {
  basis: string;
  selectedSubtaskCount: number;
  worktrees: number;
  branches: number;
  messages: number;
  sessions: number;
  processes: number;
  worktreeCount: number;
  branchCount: number;
  busMessageCount: number;
  sessionCount: number;
  processCount: number;
};

export type Evidence = {
  type: string;
  id: string;
  relatedCommit: string | null;
  details: string;
  createdAt: string;
  round: number;
  subtaskId?: string;
  startCommit: string | null;
  imported?: boolean;
  committedForAgent?: boolean;
  hooksSkipped?: boolean;
  noChanges?: boolean;
  hooksNotRun?: Array<string>;
  userPathsTouched?: Array<string>;
  userEditsRef?: string;
  uncommittedPaths?: Array<string>;
  markedPaths?: Array<string>;
  stashedPaths?: Array<string>;
  changesTests?: string;
  credentials?: Array<Credential>;
  checks?: CheckRun | null;
};

export type EvidenceRef = {
  type: string;
  id: string;
  relatedCommit: string | null;
};

export type ExecutableFacts = {
  agent: string;
  adapter: string;
  command: string;
  commandSource: string;
  available: boolean;
  code: string | null;
  details: string | null;
  resolvedCommand: string | null;
};

export type Fault = {
  path: string;
  line?: number;
  message: string;
};

export type FileChange = {
  path: string;
  status: string;
  oldPath?: string;
  escapedPath?: string;
  escapedOldPath?: string;
  additions?: number;
  deletions?: number;
  binary?: boolean;
  submodule?: boolean;
};

export type Finding = {
  subtaskId?: string;
  text: string;
  blocking?: boolean;
};

export type Frontier = {
  ready: Array<string>;
  waiting: Array<string>;
  blocked: Array<string>;
  running: Array<string>;
  succeeded: Array<string>;
  failed: Array<string>;
  stopped: Array<string>;
  eligible: Array<string>;
  capacityLimited: Array<string>;
  conflictDeferred: Array<string>;
  maxConcurrency: number;
  runningCount: number;
  availableSlots: number;
  reasons: Record<string, string>;
};

export type GCResult = {
  dryRun: boolean;
  olderThan: string;
  sessionLogs: Removed;
  checkLogs: Removed;
  leftovers: Removed;
  worktrees: Array<CollectedWorktree>;
  dropped?: DroppedWork | null;
  freedBytes: number;
  failures?: Array<string>;
  disk: DiskUse;
};

export type GitSettings = {
  hooks?: boolean | null;
  commitTimeoutSeconds?: number;
};

export type Graph = {
  schemaVersion: number;
  kind: string;
  id: string;
  parentTaskId: string;
  parentTask: ParentRecord;
  state: string;
  status: string;
  reason: string | null;
  evidence: Array<Evidence>;
  maxConcurrency: number;
  baseMode: string;
  baseCommit: string | null;
  intentMap?: IntentMap | null;
  createdAt: string;
  updatedAt: string;
  planId?: string;
  subtasks: Array<Subtask>;
  frontier: Frontier;
  integration: IntegrationRecord | null;
  review: GraphReview | null;
  reviewHistory: Array<GraphReview>;
  run?: Run | null;
  imported?: Imported | null;
  goal?: string;
  duties?: Array<Duty>;
  overlaps?: Array<Overlap>;
  release?: Release | null;
  baseChecks?: CheckRun | null;
  excused?: Array<string>;
  caveats?: Array<string>;
  next: string | null;
  actions: Array<UserAction>;
  reasonCode: string;
};

export type GraphAdvanceResult = {
  maxWaves: number;
  boundaries: AdvanceBoundaries;
  wavesExecuted: number;
  waves: Array<NumberedWave>;
  finalPlan: Plan;
  stop: Stop;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphDispatchResult = {
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  subtask: Subtask;
};

export type GraphInspectResult = {
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  intentCoverage: IntentCoverage;
  recovery: Array<Recovery>;
  events: Array<JournalEvent>;
  earlierEvents: boolean;
  sharedChanges?: Array<SharedChange>;
};

export type GraphIntegrateResult = {
  sources: Array<Source>;
  integration: IntegrationRecord;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphListResult = {
  graphs: Array<Graph>;
  total: number;
};

export type GraphPlanResult = {
  graphId: string;
  parentTaskId: string;
  plan: Plan;
  planId?: string;
};

export type GraphRecoveryResult = {
  outcomes: Array<RecoveryOutcome>;
  automaticRetry: boolean;
  recovery: Array<Recovery>;
  cleanup?: Array<CleanupOutcome>;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphResult = {
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphReview = {
  decision: string;
  feedback: string;
  subtaskIds: Array<string>;
  aggregateCommit: string | null;
  sourceFingerprint: string;
  decidedAt: string;
  comments?: Array<RoutedComment>;
  feedbackFor?: Array<string>;
  reviewer?: string;
  alteredPaths?: Array<string>;
  summary?: string;
  findings?: Array<Finding>;
};

export type GraphReviewResult = {
  decision: string;
  review: ReviewRecord;
  integration: IntegrationRecord | null;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphRunResult = {
  initialPlan: Plan;
  selected: Array<string>;
  outcomes: Array<WaveOutcome>;
  summary: WaveSummary;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
};

export type GraphSpec = {
  schemaVersion: number;
  parentTask: ParentTask;
  subtasks: Array<SubtaskSpec>;
  maxConcurrency: number;
  baseMode?: string;
};

export type GraphStatusResult = {
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  intentCoverage: IntentCoverage;
  recovery: Array<Recovery>;
};

export type GraphValidateResult = {
  validation: Validation;
};

export type HealthCheck = {
  name: string;
  ok: boolean;
  details: string;
  code?: string;
  hint?: string;
};

export type Imported = {
  source: string;
  status: string;
};

export type ImportedCounts = {
  tasks: number;
  graphs: number;
  messages: number;
  states: number;
  configuration: number;
};

export type InitCheck = {
  name: string;
  command: Array<string>;
  timeLimit?: string;
  dir?: string;
  allow?: Array<string>;
  state: string;
  because?: string;
  omission?: string;
  result?: CheckResult | null;
  cause?: Cause;
};

export type InitResult = {
  saved: boolean;
  agents: Array<CheckedAgent>;
  workflow: Workflow;
  remembered: boolean;
  commit: string | null;
  checks: Array<InitCheck>;
  suggested?: Array<SuggestedCheck>;
  suggestedSetup?: Array<string>;
  instructions?: Array<string>;
  teamPath: string;
  shared: boolean;
  userConfigPath: string;
  projectConfigPath: string;
  warnings?: Array<string>;
};

export type InstructionFile = {
  path: string;
  text: string;
  truncated?: boolean;
};

export type IntegrationRecord = {
  schemaVersion: number;
  kind: string;
  parentTaskId: string;
  state: string;
  baseCommit: string | null;
  sourceFingerprint: string;
  sourceRefs: Array<SourceRef>;
  appliedSubtasks: Array<string>;
  appliedCommits: Array<string | null>;
  aggregateCommit: string | null;
  conflict: Conflict | null;
  lastError: RuntimeError | null;
  checks?: CheckRun | null;
  byHand?: string | null;
  lostByHand?: string | null;
  startedAt: string;
  finishedAt?: string;
  status: string;
  appliedRefs: Array<SourceRef>;
  worktreePath: string;
  branch: string;
  ref: string;
  cleanup: Cleanup | null;
  replacedRef?: string;
  savedRef?: string;
  stale: boolean;
  createdAt: string;
  updatedAt: string;
};

export type IntentConflict = {
  subtaskId: string;
  pattern: string;
  otherSubtaskId: string;
  otherPattern: string;
};

export type IntentCoverage = {
  schemaVersion: number;
  available: boolean;
  scopePolicy: string | null;
  subtasks: Array<SubtaskCoverage>;
};

export type IntentMap = {
  schemaVersion: number;
  parentTaskId: string;
  scopePolicy?: string;
  subtasks: Array<SubtaskIntent>;
};

export type JournalEvent = {
  schemaVersion: number;
  eventId: string;
  sequence: number;
  timestamp: string;
  type: string;
  taskId?: string;
  subtaskId?: string;
  sessionId?: string | null;
  agentId?: string;
  role?: string;
  messageId?: string;
  workspaceId?: string;
  command: string;
  actor: Actor;
  request?: RequestMark | null;
  data: unknown;
};

export type JournalMoveResult = {
  sequence: number;
  headHash: string;
  path?: string;
  to: string;
};

export type JournalRepairResult = {
  sequence: number;
  headHash: string;
  path?: string;
  repaired: boolean;
  setAside?: string;
  lostEvents: number;
};

export type JournalReplayResult = {
  sequence: number;
  stateHash: string;
  matchesLive: boolean;
  liveSequence: number;
};

export type JournalResult = {
  sequence: number;
  headHash: string;
  path?: string;
};

export type JournalTailResult = {
  events: Array<JournalEvent>;
  sequence: number;
};

export type Landing = {
  branch: string;
  from: string | null;
  to: string | null;
  merged: boolean;
  squashed?: boolean;
  withBase?: boolean;
  byHand?: boolean;
};

export type Launch = {
  type: string;
  reused: boolean;
  sessionId: string | null;
};

export type Lease = {
  token: string;
  claimedAt: string;
  expiresAt: string;
};

export type LineComment = {
  path: string;
  line: number;
  old?: boolean;
  body: string;
};

export type ListedAdapter = {
  id: string;
  contractVersion: number;
  capabilities: Capabilities;
  kind: string;
  path?: string;
  problem?: string;
};

export type LogSettings = {
  megabytes?: number;
};

export type Message = {
  id: string;
  from: string;
  to: string;
  type: string;
  subject: string;
  body: string;
  relatedCommit?: string;
  dedupeKey?: string;
  createdAt: string;
  stage: string;
  lease?: Lease | null;
  taskId?: string;
  subtaskId?: string;
  round?: number;
  brief?: Brief | null;
  imported?: boolean;
};

export type MessageRef = {
  id: string;
  type: string;
  from: string;
  to: string;
};

export type MessageResult = {
  message: Message;
};

export type MigrateResult = {
  imported: number;
  counts: ImportedCounts;
  skipped: Array<SkippedFile>;
  interrupted: Array<WorkID>;
};

export type NotifySettings = {
  command?: Array<string>;
  bell?: boolean | null;
};

export type NumberedWave = {
  waveNumber: number;
  plan: Plan;
  selected: Array<string>;
  outcomes: Array<WaveOutcome>;
  summary: WaveSummary;
};

export type Outline = {
  design?: string;
  acceptanceCriteria?: Array<string>;
  interfaces?: Array<string>;
  assumptions?: Array<string>;
};

export type Overlap = {
  subtaskIds: Array<string>;
  paths: Array<string>;
};

export type ParentRecord = {
  id: string;
  title: string;
  spec?: string;
  planner: string;
  implementer?: string;
  reviewer: string;
  design?: string;
  acceptanceCriteria?: Array<string>;
  interfaces?: Array<string>;
  assumptions?: Array<string>;
  state: string;
  status: string;
  reason: string | null;
  evidence: Array<Evidence>;
  createdAt: string;
  updatedAt: string;
};

export type ParentTask = {
  id: string;
  title: string;
  spec?: string;
  planner: string;
  implementer?: string;
  reviewer: string;
  design?: string;
  acceptanceCriteria?: Array<string>;
  interfaces?: Array<string>;
  assumptions?: Array<string>;
};

export type Plan = {
  schemaVersion: number;
  deterministic: boolean;
  sideEffects: boolean;
  maxConcurrency: number;
  runningCount: number;
  availableSlots: number;
  intentCoverage: IntentCoverage;
  decisions: Array<PlanDecision>;
  eligible: Array<PlanDecision>;
  capacityLimited: Array<PlanDecision>;
  conflictDeferred: Array<PlanDecision>;
  conflicts: Array<IntentConflict>;
  wave: PlannedWave;
  preflight: Preflight;
};

export type PlanBoundaries = {
  changesDependencies: boolean;
  dispatchesAgents: boolean;
  authorizesReview: boolean;
  authorizesRelease: boolean;
  requiresExplicitGraphRun: boolean;
  releaseApproval: string;
};

export type PlanDecision = {
  subtaskId: string;
  implementer: string;
  state: string;
  decision: string;
  reason: string;
  dependencies: Array<Dependency>;
  agent: PlannedAgent;
  conflict?: IntentConflict | null;
};

export type PlannedAgent = {
  id: string;
  adapter: string;
  command: string;
  commandSource: string;
  registered: boolean;
  adapterContractVersion: number | null;
  adapterCapabilities: Capabilities | null;
  argsSource: string;
};

export type PlannedWave = {
  schemaVersion: number;
  deterministic: boolean;
  intentCoverageAvailable: boolean;
  selected: Array<string>;
  conflictDeferred: Array<string>;
  capacityLimited: Array<string>;
  conflicts: Array<IntentConflict>;
  reasons: Record<string, string>;
};

export type PlanningBrief = {
  parentTask: ParentTask;
  agents: Array<string>;
  goodFor?: Record<string, string>;
  lastPlan?: GraphSpec | null;
  lastIntentMap?: IntentMap | null;
};

export type Preflight = {
  schemaVersion: number;
  deterministic: boolean;
  sideEffects: boolean;
  scopePolicy: string | null;
  concurrentWriteSafety: string;
  estimates: Estimates;
  risks: Array<Risk>;
  boundaries: PlanBoundaries;
};

export type ProjectConfig = {
  version: number;
  agents: Array<AgentConfig>;
  workflow: Workflow;
  worktrees?: WorktreeSettings;
  git?: GitSettings;
  sessions?: SessionSettings;
  logs?: LogSettings;
  tasks?: TaskSettings;
  checks?: Array<Check>;
  tests?: TestSettings;
  team?: TeamRecord;
};

export type ProjectRegistration = {
  registered: boolean;
  configPath: string;
  commandStoredInProject: boolean;
};

export type ProposeResult = {
  taskId: string;
  round: number;
  subtaskCount: number;
};

export type Queue = {
  new: number;
  processing: number;
  processed: number;
};

export type QuickstartResult = {
  template: string;
  lang: string;
  workflow: Workflow;
  agents: Array<RolePrompt>;
  backups?: Array<string>;
};

export type RecommendedRecovery = {
  factsOnly: boolean;
  resumeRequired: boolean;
  dispatchRequiredAfterResume: boolean;
  automaticRetry: boolean;
  next: string | null;
};

export type RecoverAgent = {
  id: string;
  registered: boolean;
  state: AgentState;
};

export type RecoverInspectResult = {
  task: Task;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  intentCoverage: IntentCoverage;
  recovery: Array<Recovery>;
  lastError: RuntimeError | null;
  agent: RecoverAgent;
  errorArtifact: ErrorArtifact | null;
  executable: ExecutableFacts;
  session: RecoverSession | null;
  recommendedRecovery: RecommendedRecovery;
};

export type RecoverSession = {
  id: string | null;
  agent: string;
  adapter: string;
  role?: string;
  command: string;
  resolvedCommand: string;
  args: Array<string>;
  cwd: string;
  pid: number | null;
  hostPid: number | null;
  state: string;
  needsInput: boolean;
  question?: string;
  questionId?: string;
  turnEnded?: boolean;
  resumedConversation?: string;
  createdAt: string;
  lastActivityAt: string;
  exitCode: number | null;
  signal: number | null;
  error: string | null;
  worker?: string;
  taskId?: string;
  subtaskId?: string;
  workspaceId?: string;
  lastExitCode: number | null;
};

export type RecoveredMessage = {
  messageId: string;
  kind: string;
  role: string;
  agent: string;
  name: string;
  prior_name: string;
};

export type Recovery = {
  root: string;
  parentTaskId: string;
  subtaskId: string;
  implementer: string;
  state: string;
  completionEvidence: EvidenceRef | null;
  session: SessionFacts | null;
  sessionOwned: boolean;
  classification: string;
  recoverable: boolean;
  sessionHealthy: boolean;
  worktree: WorktreeFacts | null;
  unreportedCommit?: string | null;
};

export type RecoveryOutcome = {
  subtaskId: string;
  state: string;
  classification?: string;
  action: string;
  changed: boolean;
  savedRef?: string;
  error?: RuntimeError | null;
};

export type Release = {
  taskId: string;
  state: string;
  commit: string | null;
  authorizedBy: string;
  authorizedAt: string;
  landing: Landing | null;
  checks?: CheckRun | null;
  lastError: RuntimeError | null;
  landed: Array<Landing>;
  landedAt?: string;
  next: string | null;
  testChange?: TestChange | null;
  caveats?: Array<string>;
  credentials?: Array<Credential>;
};

export type ReleaseRestoreResult = {
  taskId: string;
  restored: Array<SharedChange>;
  savedRef?: string;
  savedFiles?: string;
};

export type ReleaseResult = {
  release: Release;
  sharedChanges?: Array<SharedChange>;
};

export type Removed = {
  count: number;
  bytes: number;
};

export type ReportResult = {
  taskId: string;
  subtaskId?: string;
  round: number;
  state: string;
  commit: string | null;
  evidence?: Evidence | null;
  scopeAudit?: ScopeAudit | null;
  note?: string;
};

export type Repository = {
  cluster?: string;
  name: string;
  root: string;
  branch: string | null;
  head: string | null;
  sequence: number;
  time?: string;
  lastSequence: number;
  tasks: number;
  graphs: number;
  liveSessions: number;
  unconfigured?: boolean;
};

export type RepositoryResult = {
  repository: Repository;
};

export type RequestMark = {
  id: string;
  fingerprint?: string;
};

export type ReviewBrief = {
  baseCommit: string | null;
  commit: string | null;
  subtasks: Array<ReviewedSubtask>;
  checks: CheckRun | null;
  earlierReviews: Array<GraphReview>;
  resolved?: Array<string>;
  diff?: DiffResult | null;
  generatedPaths?: Array<string>;
  omittedPaths?: Array<string>;
};

export type ReviewRecord = {
  schemaVersion: number;
  kind: string;
  decision: string;
  feedback: string;
  subtaskIds: Array<string>;
  aggregateCommit: string | null;
  sourceFingerprint: string;
  decidedAt: string;
  comments?: Array<RoutedComment>;
  feedbackFor?: Array<string>;
  reviewer?: string;
  alteredPaths?: Array<string>;
  summary?: string;
  findings?: Array<Finding>;
  integrationCommit: string | null;
};

export type ReviewedSubtask = {
  id: string;
  title?: string;
  implementer: string;
  spec: string;
  dependsOn?: Array<string>;
  checks?: Array<string>;
  timeLimit?: string;
  fixes?: Array<string>;
  changesTests?: string;
  evidence: Evidence;
  scopeAudit?: ScopeAudit | null;
  summaries?: Array<Summary>;
};

export type Risk = {
  code: string;
  severity: string;
  message: string;
  subtaskIds: Array<string>;
  affectedSubtasks: Array<string>;
};

export type RolePrompt = {
  agent: string;
  roles: Array<string>;
  promptPath: string;
  launch: string | null;
};

export type RoutedComment = {
  path: string;
  line: number;
  old?: boolean;
  body: string;
  text: string;
  subtaskIds: Array<string>;
};

export type Run = {
  active: boolean;
  startedAt: string;
  stop: Stop | null;
  review?: string;
  reviewer?: string;
  maxRounds?: number;
  maxTime?: string;
  deadline?: string;
  acceptPlan?: boolean;
  noReminder?: boolean;
};

export type RunResult = {
  graph: Graph;
  stop: Stop;
  plan?: Plan | null;
};

export type RuntimeError = {
  code: string;
  message: string;
  recoverable: boolean;
  hint: string;
  next?: string;
  cause?: Cause;
  actions?: Array<UserAction>;
  stage?: string;
  details?: string;
  faults?: Array<Fault>;
  taskId?: string;
  subtaskId?: string;
  sessionId?: string | null;
  agent?: string;
  adapter?: string;
  command?: string;
  resolvedCommand?: string;
  exitCode?: number | null;
  signal?: number | null;
  sequence?: number;
  paths?: Array<string>;
};

export type ScopeAudit = {
  scopePolicy: string;
  drift: boolean;
  actualPaths: Array<string>;
  outsideIntentPaths: Array<string>;
  truncated?: boolean;
  warning?: string;
};

export type Screen = {
  columns: number;
  rows: number;
  cursorColumn: number;
  cursorRow: number;
};

export type Session = {
  id: string | null;
  agent: string;
  adapter: string;
  role?: string;
  command: string;
  resolvedCommand: string;
  args: Array<string>;
  cwd: string;
  pid: number | null;
  hostPid: number | null;
  state: string;
  needsInput: boolean;
  question?: string;
  questionId?: string;
  turnEnded?: boolean;
  resumedConversation?: string;
  createdAt: string;
  lastActivityAt: string;
  exitCode: number | null;
  signal: number | null;
  error: string | null;
  worker?: string;
  taskId?: string;
  subtaskId?: string;
  workspaceId?: string;
};

export type SessionFacts = {
  id: string | null;
  state: string;
};

export type SessionInspectResult = {
  session: Session;
  output: SessionOutput;
};

export type SessionListResult = {
  sessions: Array<Session>;
  total: number;
};

export type SessionOpenResult = {
  session: Session;
  reused: boolean;
};

export type SessionOutput = {
  output: string;
  cursor: number | null;
  nextCursor: number;
  truncated: boolean;
  gap: number;
  more: boolean;
  bufferedBytes: number;
  state: string;
  lastActivityAt: string;
  logGone?: boolean;
};

export type SessionReadResult = {
  session: Session;
  output: string;
  cursor: number | null;
  nextCursor: number;
  truncated: boolean;
  gap: number;
  more: boolean;
  bufferedBytes: number;
  state: string;
  lastActivityAt: string;
  logGone?: boolean;
  screen?: Screen | null;
};

export type SessionResult = {
  session: Session;
};

export type SessionSettings = {
  keep?: number | null;
};

export type SessionWriteResult = {
  session: Session;
  delivery: Delivery;
};

export type SetupConfigureResult = {
  agent: CheckedAgent;
  project: ProjectRegistration;
  workflow: Workflow;
  doctor: Doctor;
  userConfigPath: string;
  adapters: Array<AdapterInfo>;
};

export type SharedChange = {
  kind: string;
  name: string;
  was: string;
  now: string;
  commits?: Array<string>;
};

export type Sibling = {
  id: string;
  title: string;
  writeIntent?: Array<string>;
  dependency?: boolean;
  summaries?: Array<Summary>;
};

export type SkippedFile = {
  path: string;
  reason: string;
};

export type Source = {
  order: number;
  subtaskId: string;
  branch: string;
  commit: string | null;
  round: number;
  implementer: string;
  ref: string;
  refCommit: string | null;
};

export type SourceRef = {
  subtaskId: string;
  branch: string;
  commit: string | null;
  round: number;
};

export type Span = {
  subtaskId: string;
  kind: string;
  round?: number;
  startedAt: string;
  endedAt?: string;
  outcome?: string;
};

export type StatusResult = {
  attention: Array<Attention>;
  tasks: Array<Task>;
  graphs: Array<Graph>;
  sessions: Array<Session>;
  adapters: Array<AdapterInfo>;
  warnings: Array<string>;
  bus: BusStatusResult;
};

export type Stop = {
  code: string;
  reason: string;
  waveNumber: number;
  subtaskIds: Array<string>;
  next: string | null;
};

export type Subtask = {
  id: string;
  subtaskId: string;
  parentTaskId: string;
  title: string;
  dependsOn: Array<string>;
  checks?: Array<string>;
  fixes?: Array<string>;
  changesTests?: string;
  state: string;
  status: string;
  reason: string | null;
  implementer: string;
  spec: string;
  round: number;
  createdAt: string;
  updatedAt: string;
  startedAt?: string;
  finishedAt?: string;
  implementationCommit: string | null;
  evidence: Array<Evidence>;
  lastError: RuntimeError | null;
  sessionId: string | null;
  dispatch?: Dispatch | null;
  stopReason?: string | null;
  timeLimit?: string;
  worktreePath: string | null;
  branch: string | null;
  savedRef?: string;
  worktreeRemoved?: boolean;
  attention?: string;
  baseCommit: string | null;
  scopeAudit: ScopeAudit | null;
  needsInput: boolean;
  next: string | null;
  actions: Array<UserAction>;
};

export type SubtaskCoverage = {
  subtaskId: string;
  coverage: string;
  writeIntent: Array<string> | null;
};

export type SubtaskIntent = {
  id: string;
  writeIntent: Array<string>;
};

export type SubtaskSpec = {
  id: string;
  title?: string;
  implementer: string;
  spec: string;
  dependsOn?: Array<string>;
  checks?: Array<string>;
  timeLimit?: string;
  fixes?: Array<string>;
  changesTests?: string;
};

export type SuggestedCheck = {
  name: string;
  command: Array<string>;
  timeLimit?: string;
  dir?: string;
  allow?: Array<string>;
  because: string;
};

export type Summary = {
  round: number;
  text: string;
};

export type Task = {
  schemaVersion: number;
  kind?: string;
  id: string;
  title: string;
  status: string;
  planner: string;
  reviewer: string;
  implementer: string;
  spec: string;
  round: number;
  createdAt: string;
  updatedAt: string;
  startedAt?: string;
  finishedAt?: string;
  implementationCommit: string | null;
  evidence: Array<Evidence>;
  lastError: RuntimeError | null;
  sessionId: string | null;
  dispatch?: Dispatch | null;
  stopReason?: string | null;
  timeLimit?: string;
  worktreePath: string | null;
  branch: string | null;
  savedRef?: string;
  worktreeRemoved?: boolean;
  attention?: string;
  baseCommit: string | null;
  implementationMessage?: MessageRef | null;
  reviewDecision?: string;
  reviewFeedback?: string | null;
  reviewHistory?: Array<TaskReview>;
  imported?: Imported | null;
  release?: Release | null;
  caveats?: Array<string>;
  next: string | null;
  actions: Array<UserAction>;
};

export type TaskCreateResult = {
  task: Task;
  adapters: Array<AdapterInfo>;
};

export type TaskDispatchResult = {
  task: Task;
  session: DispatchSession | null;
  workflow: Workflow;
  agent: DispatchAgent;
  transport: Transport;
  launch: Launch;
  adapters: Array<AdapterInfo>;
};

export type TaskInspectResult = {
  task: Task;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  intentCoverage: IntentCoverage;
  recovery: Array<Recovery>;
  events: Array<JournalEvent>;
  earlierEvents: boolean;
  sharedChanges?: Array<SharedChange>;
};

export type TaskListResult = {
  tasks: Array<Task>;
  total: number;
};

export type TaskResult = {
  task: Task;
  graphId: string;
  parentTaskId: string;
  baseCommit: string | null;
  graph: Graph;
  frontier: Frontier;
  intentCoverage: IntentCoverage;
  recovery: Array<Recovery>;
};

export type TaskReview = {
  decision: string;
  feedback: string;
  implementationCommit: string | null;
  evidence: unknown;
  round: number;
  decidedAt: string;
};

export type TaskReviewResult = {
  task: Task;
  review: TaskReview;
};

export type TaskSettings = {
  timeLimit?: string;
  checkConcurrency?: number;
};

export type TeamRecord = {
  digest?: string;
  instructions?: string;
  checks?: Array<string>;
  setup?: boolean;
  testPaths?: Array<string>;
};

export type TestChange = {
  id: string;
  paths: Array<string>;
  reasons: Array<string>;
};

export type TestSettings = {
  paths?: Array<string>;
};

export type TimelineResult = {
  taskId: string;
  spans: Array<Span>;
  criticalPath: Array<string>;
  criticalPathMs: number;
  now: string;
};

export type Transport = {
  type: string;
  dedupeKey: string;
  messageId?: string;
};

export type UserAction = {
  kind: string;
  taskId?: string;
  subtaskId?: string;
  sessionId?: string | null;
  agent?: string;
  commit?: string | null;
  planId?: string;
  maxRounds?: number;
  maxWaves?: number;
  excuse?: string;
  needsSpec?: boolean;
  continue?: boolean;
  into?: string;
  squash?: boolean;
  withBase?: boolean;
};

export type UserConfig = {
  version: number;
  agents: Record<string, AgentCommand>;
  adapters?: Array<AdapterRegistration>;
  notify?: NotifySettings;
  workflow?: Workflow;
};

export type Validation = {
  valid: boolean;
  sideEffects: boolean;
  parentTaskId: string;
  subtaskCount: number;
  graph: GraphSpec;
  intentMap?: IntentMap | null;
};

export type VerdictResult = {
  taskId: string;
  review: GraphReview;
};

export type WaveOutcome = {
  ok: boolean;
  subtaskId: string;
  state: string;
  evidence: Array<Evidence>;
  implementationCommit: string | null;
  sessionId: string | null;
  worktreePath: string | null;
  error?: RuntimeError | null;
};

export type WaveSummary = {
  selected: number;
  succeeded: number;
  running: number;
  failed: number;
};

export type WorkID = {
  taskId: string;
  subtaskId?: string;
};

export type Worker = {
  id: string;
  state: string;
  slots: number;
  agents: Array<string>;
  work: Array<WorkID>;
  since: string;
  reason?: string;
};

export type WorkerListResult = {
  workers: Array<Worker>;
  fault?: RuntimeError | null;
};

export type WorkerResult = {
  worker: Worker;
};

export type Workflow = {
  planner?: string;
  implementer?: string;
  reviewer?: string;
};

export type Workspace = {
  id: string;
  title: string;
  status: string;
  checkout: string;
  sessions: Array<Session>;
  starts: number;
  language: string;
  error: RuntimeError | null;
  createdAt: string;
  updatedAt: string;
};

export type WorkspaceCloseResult = {
  workspace?: Workspace | null;
  workspaces: Array<Workspace>;
};

export type WorkspaceListResult = {
  workspaces: Array<Workspace>;
  total: number;
};

export type WorkspaceReadResult = {
  output: string;
  cursor: number | null;
  nextCursor: number;
  truncated: boolean;
  gap: number;
  more: boolean;
  bufferedBytes: number;
  screen: string;
  fullScreen: boolean;
  session: Session;
  logGone?: boolean;
};

export type WorkspaceResult = {
  workspace: Workspace;
};

export type WorkspaceSendResult = {
  workspace: Workspace;
  delivery: Delivery;
  nextCursor: number;
};

export type WorktreeFacts = {
  path: string;
  branch: string;
  exists: boolean;
  savedRef?: string;
};

export type WorktreeSettings = {
  dir?: string;
  setup?: Array<string>;
  setupTimeLimit?: string;
  allow?: Array<string>;
};

export const eventTypes: string[] = [
  "AGENT_STATE_IMPORTED",
  "AGENT_STATE_SET",
  "ATTEMPT_RETURNED",
  "BUS_CLEARED",
  "CHECKS_ENDED",
  "CHECKS_REQUESTED",
  "CHECKS_STARTED",
  "CHECK_FINISHED",
  "COMMIT_REFUSED",
  "COMMIT_REQUESTED",
  "CONFIG_CHANGED",
  "CONFIG_DISTRUSTED",
  "DUTY_DONE",
  "DUTY_OPENED",
  "HOSTING_ENDED",
  "IMPLEMENTATION_DONE",
  "IMPORT_SKIPPED",
  "INTEGRATION_BUILT",
  "INTEGRATION_FAILED",
  "INTEGRATION_RESOLVED",
  "INTEGRATION_STARTED",
  "INTEGRATION_SUCCEEDED",
  "LEASE_TAKEN",
  "MESSAGE_CLAIMED",
  "MESSAGE_COMPLETED",
  "MESSAGE_IMPORTED",
  "MESSAGE_RECOVERED",
  "MESSAGE_SENT",
  "OVERLAP_NOTICED",
  "PLAN_ACCEPTED",
  "PLAN_PROPOSED",
  "PLAN_REJECTED",
  "RELEASE_APPROVED",
  "RELEASE_LANDED",
  "RELEASE_LANDING_FAILED",
  "RELEASE_LANDING_STARTED",
  "REPOSITORY_MOVED",
  "REQUEST_COMPLETED",
  "RUN_ENDED",
  "RUN_STARTED",
  "SAVED_WORK_DROPPED",
  "SESSION_CLOSE_REQUESTED",
  "SESSION_ENDED",
  "SESSION_INPUT_QUEUED",
  "SESSION_INPUT_SETTLED",
  "SESSION_REQUESTED",
  "SESSION_STARTED",
  "SESSION_STATE_CHANGED",
  "TASK_CREATED",
  "TASK_GRAPH_AMENDED",
  "TASK_GRAPH_CREATED",
  "TASK_GRAPH_IMPORTED",
  "TASK_GRAPH_RESUMED",
  "TASK_GRAPH_REVIEWED",
  "TASK_GRAPH_STOPPED",
  "TASK_IMPORTED",
  "TASK_REVIEWED",
  "TOKENS_REPORTED",
  "USER_CONFIG_CHANGED",
  "USER_SETTING_CHANGED",
  "WORKER_DRAINING",
  "WORKER_JOINED",
  "WORKER_LEFT",
  "WORKSPACE_CLOSED",
  "WORKSPACE_FAILED",
  "WORKSPACE_OPENED",
  "WORKSPACE_READY",
  "WORKTREE_ABANDONED",
  "WORKTREE_CREATED",
  "WORKTREE_KEPT",
  "WORKTREE_REMOVAL_REQUESTED",
  "WORKTREE_REMOVED",
  "WORKTREE_REQUESTED",
  "WORKTREE_SETUP_ENDED",
  "WORKTREE_SETUP_STARTED",
  "WORK_DISPATCHED",
  "WORK_FAILED",
  "WORK_LEFT",
  "WORK_PREPARED",
  "WORK_RECOVERED",
  "WORK_REMINDED",
  "WORK_REROUTED",
  "WORK_RESUMED",
  "WORK_STOPPED",
  "WORK_WITHDRAWN",
];
