BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE answers (
	task_id VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	answer TEXT NOT NULL, 
	usage TEXT NOT NULL, 
	PRIMARY KEY (task_id)
);
INSERT INTO "answers" VALUES('051e2c96c4dc1dd31483','reviewer','claims','agent','2026-12-25T13:43:05.890604+00:00','{"findings": []}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('a6f88aa9a1c98e3fde0f','reviewer','bug-hunter','agent','2026-12-25T13:43:05.940889+00:00','{"findings": [{"path": "stats.py", "quote": "return sum(items) / len(items)", "title": "Division by zero", "body": "With an empty input it raises.", "severity": "major", "confidence": 0.9, "suggestion": "    return sum(items) / max(len(items), 1)"}]}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('0767fc2f62937651dd65','judge','judge','agent','2026-12-25T13:43:06.656571+00:00','{"decisions": [{"id": "f1", "reason": "Traced it.", "decision": "keep", "confidence": 0.9}]}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('5ca8f94ba63c67131a14','reviewer','claims','agent','2026-12-25T13:43:07.908987+00:00','{"findings": []}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('a253171908575134eafb','reviewer','bug-hunter','agent','2026-12-25T13:43:07.934124+00:00','{"findings": [{"path": "stats.py", "quote": "return sum(items) / len(items)", "title": "Division by zero", "body": "With an empty input it raises.", "severity": "major", "confidence": 0.9, "suggestion": "    return sum(items) / max(len(items), 1)"}]}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('8c2b3dac1fccd1aea60f','reviewer','tests-qa','agent','2026-12-25T13:43:07.952953+00:00','{"findings": []}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('1915adfd67aa8aba7cb6','reviewer','backend-idiom','agent','2026-12-25T13:43:07.968581+00:00','{"findings": []}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
INSERT INTO "answers" VALUES('93204037aac85f918d9a','judge','judge','agent','2026-12-25T13:43:08.342905+00:00','{"decisions": [{"id": "f1", "reason": "Traced it.", "decision": "keep", "confidence": 0.9}]}','{"calls":1,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null}');
CREATE TABLE hints (
	id VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	commenter VARCHAR, 
	received_at DOUBLE NOT NULL, 
	handled BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE postings (
	review_id VARCHAR NOT NULL, 
	pull VARCHAR NOT NULL, 
	sent_at VARCHAR NOT NULL, 
	forge_id BIGINT, 
	url VARCHAR, 
	coverage VARCHAR NOT NULL, 
	PRIMARY KEY (review_id)
);
INSERT INTO "postings" VALUES('9e1f31ea4524','127.0.0.1:9/acme/shop#1','2026-12-25T13:43:07.138540+00:00',4294967303,'http://127.0.0.1:9/acme/shop/pull/1#pullrequestreview-4294967303','complete');
CREATE TABLE pull_states (
	repository VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	status VARCHAR NOT NULL, 
	active BOOLEAN NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (repository, number)
);
INSERT INTO "pull_states" VALUES('acme/shop',9,'reviewed',0,1.79820618918689298631e+09,'{"repository":"acme/shop","number":9,"updated_at":"2026-12-25T13:43:09.186893Z","status":"reviewed","title":"Add a cart","draft":false,"head_sha":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","base_branch":"","last_push_at":null,"last_reviewed_sha":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","history":[{"sha":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","at":"2026-01-05T10:00:00Z","verdict":"approve","posted":true,"review_id":null,"posted_as":null,"counts":{},"blocking":0,"imported_findings":[]}],"skip":null,"last_error":null,"consecutive_errors":0,"forced":false,"fresh":false,"claim":null,"interruptions":0,"outage":null,"comments_read_until":null,"reads":0}');
CREATE TABLE reviews (
	id VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	attempt INTEGER NOT NULL, 
	pull VARCHAR, 
	created_at VARCHAR NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "reviews" VALUES('9e1f31ea4524','045e5a941be07e4a79b375d31108f54f',0,'127.0.0.1:9/acme/shop#1','2026-12-25T13:43:06.493232+00:00','{"schema_version":1,"id":"9e1f31ea4524","verdict":"comment","coverage":{"status":"complete","gaps":[]},"target":{"label":"acme/shop#1","base":"879aa892f80b21276b4598c39da3ff70f135fb06","head":"ea423e4aa0b697879e86ed371868fab6f5485bb6","title":"Change the shop","author":"author","branch":"feature","uncommitted":false,"checkout":null,"pull":{"forge":"github","host":"127.0.0.1:9","repository":"acme/shop","number":1,"url":"http://127.0.0.1:9/acme/shop/pull/1","state":"open","draft":false,"base_branch":"main"}},"preset":"standard","model":"agent","created_at":"2026-12-25T13:43:06.493232Z","seconds":0.3,"language":"en","summary":"","files":[{"path":"stats.py","status":"modified","scope":"in","skipped":null,"old_path":null,"additions":1,"deletions":1,"hunks":[[1,2,1,2]]}],"notes":[],"usage":{"calls":1,"cached":2,"input_tokens":0,"output_tokens":0,"cost_usd":null},"reviewers":[{"name":"bug-hunter","status":"completed","reason":"always reviews","summary":"","task_ids":["a6f88aa9a1c98e3fde0f"]}],"tasks":[{"id":"051e2c96c4dc1dd31483","role":"reviewer","name":"claims","wave":1,"characters":2172},{"id":"a6f88aa9a1c98e3fde0f","role":"reviewer","name":"bug-hunter","wave":2,"characters":5056},{"id":"0767fc2f62937651dd65","role":"judge","name":"judge","wave":3,"characters":3225}],"findings":[{"id":"c42ab36c","path":"stats.py","start_line":2,"end_line":2,"side":"RIGHT","kind":"issue","severity":"major","category":"correctness","title":"Division by zero","body":"With an empty input it raises.","suggestion":"    return sum(items) / max(len(items), 1)","confidence":0.9,"evidence":"judged","sources":["bug-hunter"],"disposition":"shown","reason":null,"quote":"    return sum(items) / len(items)","excerpt":{"first_line":1,"lines":["def mean(items):","    return sum(items) / len(items)"]},"in_diff":true,"rule":null,"handle":null,"dropped_by":null,"merged_into":null,"claim":null,"lookup":null,"judgement":{"decision":"keep","reason":"Traced it.","scored":true,"original_severity":null},"suggestion_status":"applies","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":null}],"git_truth":{"undocumented":[],"phantom":[],"lists_files":false,"claims":[{"id":"claim-1","text":"Computes the mean","status":"UNCHECKED","evidence":"The model did not decide.","location":""}]},"consensus":null,"mentoring":null,"earlier":[],"basis":"2c73e4a3"}');
INSERT INTO "reviews" VALUES('94fe63d74b56','3089934636ecdb0809e7895c34ec97b4',0,'127.0.0.1:9/acme/shop#1','2026-12-25T13:43:08.218327+00:00','{"schema_version":1,"id":"94fe63d74b56","verdict":"comment","coverage":{"status":"complete","gaps":[]},"target":{"label":"acme/shop#1","base":"879aa892f80b21276b4598c39da3ff70f135fb06","head":"ad9c23b61b3a6f2a283cd1b2dd496d7956f0ca2f","title":"Change the shop","author":"author","branch":"feature","uncommitted":false,"checkout":null,"pull":{"forge":"github","host":"127.0.0.1:9","repository":"acme/shop","number":1,"url":"http://127.0.0.1:9/acme/shop/pull/1","state":"open","draft":false,"base_branch":"main"}},"preset":"team","model":"agent","created_at":"2026-12-25T13:43:08.218327Z","seconds":0.22,"language":"en","summary":"","files":[{"path":"stats.py","status":"modified","scope":"in","skipped":null,"old_path":null,"additions":4,"deletions":1,"hunks":[[1,2,1,5]]}],"notes":[],"usage":{"calls":1,"cached":4,"input_tokens":0,"output_tokens":0,"cost_usd":null},"reviewers":[{"name":"bug-hunter","status":"completed","reason":"always reviews","summary":"","task_ids":["a253171908575134eafb"]},{"name":"tests-qa","status":"completed","reason":"always reviews","summary":"","task_ids":["8c2b3dac1fccd1aea60f"]},{"name":"backend-idiom","status":"completed","reason":"stats.py","summary":"","task_ids":["1915adfd67aa8aba7cb6"]}],"tasks":[{"id":"1915adfd67aa8aba7cb6","role":"reviewer","name":"backend-idiom","wave":1,"characters":5189},{"id":"a253171908575134eafb","role":"reviewer","name":"bug-hunter","wave":1,"characters":5544},{"id":"5ca8f94ba63c67131a14","role":"reviewer","name":"claims","wave":1,"characters":2209},{"id":"8c2b3dac1fccd1aea60f","role":"reviewer","name":"tests-qa","wave":1,"characters":5249},{"id":"93204037aac85f918d9a","role":"judge","name":"judge","wave":2,"characters":3262}],"findings":[{"id":"c42ab36c","path":"stats.py","start_line":5,"end_line":5,"side":"RIGHT","kind":"issue","severity":"major","category":"correctness","title":"Division by zero","body":"With an empty input it raises.","suggestion":"    return sum(items) / max(len(items), 1)","confidence":0.9,"evidence":"judged","sources":["bug-hunter"],"disposition":"dropped","reason":"Already raised in an earlier review, as c42ab36c.","quote":"    return sum(items) / len(items)","excerpt":{"first_line":3,"lines":["","def mean(items):","    return sum(items) / len(items)"]},"in_diff":true,"rule":null,"handle":null,"dropped_by":"earlier_review","merged_into":null,"claim":null,"lookup":null,"judgement":{"decision":"keep","reason":"Traced it.","scored":true,"original_severity":null},"suggestion_status":"applies","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":null}],"git_truth":{"undocumented":[],"phantom":[],"lists_files":false,"claims":[{"id":"claim-1","text":"Computes the mean","status":"UNCHECKED","evidence":"The model did not decide.","location":""}]},"consensus":{"p1":[],"p2":[],"p3":[],"convergence":{},"strengths":[],"open_questions":[],"naming_decision":null},"mentoring":null,"earlier":[{"id":"c42ab36c","path":"stats.py","start_line":5,"end_line":5,"side":"RIGHT","kind":"issue","severity":"major","category":"correctness","title":"Division by zero","body":"With an empty input it raises.","suggestion":null,"confidence":1.0,"evidence":"judged","sources":[],"disposition":"shown","reason":"It was found again.","quote":"    return sum(items) / len(items)","excerpt":null,"in_diff":false,"rule":null,"handle":null,"dropped_by":null,"merged_into":null,"claim":null,"lookup":null,"judgement":null,"suggestion_status":"unchecked","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":null,"status":"open","changed":false,"url":"http://127.0.0.1:9/acme/shop/pull/1#discussion_r4294967304"}],"basis":"80b57673"}');
INSERT INTO "reviews" VALUES('65afc3234f9d','4368b7c45e969146275b5709b2887f46',0,'127.0.0.1:9/acme/shop#1','2026-12-25T13:43:08.599017+00:00','{"schema_version":1,"id":"65afc3234f9d","verdict":"comment","coverage":{"status":"static_only","gaps":[]},"target":{"label":"acme/shop#1","base":"879aa892f80b21276b4598c39da3ff70f135fb06","head":"ad9c23b61b3a6f2a283cd1b2dd496d7956f0ca2f","title":"Change the shop","author":"author","branch":"feature","uncommitted":false,"checkout":null,"pull":{"forge":"github","host":"127.0.0.1:9","repository":"acme/shop","number":1,"url":"http://127.0.0.1:9/acme/shop/pull/1","state":"open","draft":false,"base_branch":"main"}},"preset":"mentor","model":"none","created_at":"2026-12-25T13:43:08.599017Z","seconds":0.14,"language":"en","summary":"","files":[{"path":"stats.py","status":"modified","scope":"in","skipped":null,"old_path":null,"additions":4,"deletions":1,"hunks":[[1,2,1,5]]}],"notes":[],"usage":{"calls":0,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null},"reviewers":[],"tasks":[],"findings":[{"id":"39f179d911","path":"stats.py","start_line":1,"end_line":1,"side":"RIGHT","kind":"note","severity":null,"category":"correctness","title":"This import is unused.","body":"This import is unused.","suggestion":null,"confidence":0.5,"evidence":"claimed","sources":["dana"],"disposition":"unsure","reason":"No model read it.","quote":"import os","excerpt":{"first_line":1,"lines":["import os","",""]},"in_diff":true,"rule":null,"handle":null,"dropped_by":null,"merged_into":null,"claim":null,"lookup":null,"judgement":null,"suggestion_status":"unchecked","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":{"author":"dana","is_bot":false,"provider":null,"review_id":4294967307,"comment_id":4294967308,"thread_id":"PRRT_10000000a","url":"http://127.0.0.1:9/acme/shop/pull/1#discussion_r4294967308","resolved":false,"outdated":false,"latest":true,"replies":[],"written_on":"","outcome":"unread","valid":null,"why":"No model read it.","addressed":null}}],"git_truth":{"undocumented":[],"phantom":[],"lists_files":false,"claims":[{"id":"claim-1","text":"Computes the mean","status":"UNCHECKED","evidence":"No model read the code.","location":""}]},"consensus":null,"mentoring":{"quick":false,"ticket":null,"title":"Change the shop","dimensions":["correctness","architecture","idioms","consistency","duplication","errors","performance"],"other_tickets":{},"review_source":"all","walkthroughs":{},"second_look":null},"earlier":[{"id":"c42ab36c","path":"stats.py","start_line":5,"end_line":5,"side":"RIGHT","kind":"issue","severity":"major","category":"correctness","title":"Division by zero","body":"With an empty input it raises.","suggestion":null,"confidence":1.0,"evidence":"judged","sources":[],"disposition":"shown","reason":null,"quote":"    return sum(items) / len(items)","excerpt":null,"in_diff":false,"rule":null,"handle":null,"dropped_by":null,"merged_into":null,"claim":null,"lookup":null,"judgement":null,"suggestion_status":"unchecked","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":null,"status":"open","changed":false,"url":"http://127.0.0.1:9/acme/shop/pull/1#discussion_r4294967304"}],"basis":"4a505e73"}');
INSERT INTO "reviews" VALUES('4dbe9aa5fac3','4368b7c45e969146275b5709b2887f46',0,'127.0.0.1:9/acme/shop#1','2026-12-25T13:43:09.027068+00:00','{"schema_version":1,"id":"4dbe9aa5fac3","verdict":"comment","coverage":{"status":"static_only","gaps":[]},"target":{"label":"acme/shop#1","base":"879aa892f80b21276b4598c39da3ff70f135fb06","head":"ad9c23b61b3a6f2a283cd1b2dd496d7956f0ca2f","title":"Change the shop","author":"author","branch":"feature","uncommitted":false,"checkout":null,"pull":{"forge":"github","host":"127.0.0.1:9","repository":"acme/shop","number":1,"url":"http://127.0.0.1:9/acme/shop/pull/1","state":"open","draft":false,"base_branch":"main"}},"preset":"triage","model":"none","created_at":"2026-12-25T13:43:09.027068Z","seconds":0.01,"language":"en","summary":"","files":[{"path":"stats.py","status":"modified","scope":"in","skipped":null,"old_path":null,"additions":4,"deletions":1,"hunks":[[1,2,1,5]]}],"notes":[],"usage":{"calls":0,"cached":0,"input_tokens":0,"output_tokens":0,"cost_usd":null},"reviewers":[],"tasks":[],"findings":[{"id":"39f179d911","path":"stats.py","start_line":1,"end_line":1,"side":"RIGHT","kind":"note","severity":null,"category":"correctness","title":"This import is unused.","body":"This import is unused.","suggestion":null,"confidence":0.5,"evidence":"claimed","sources":["dana"],"disposition":"unsure","reason":"No model read it.","quote":"import os","excerpt":{"first_line":1,"lines":["import os","",""]},"in_diff":true,"rule":null,"handle":null,"dropped_by":null,"merged_into":null,"claim":null,"lookup":null,"judgement":null,"suggestion_status":"unchecked","suggestion_problem":null,"owner":null,"lesson":null,"proof":null,"audit":{"author":"dana","is_bot":false,"provider":null,"review_id":4294967307,"comment_id":4294967308,"thread_id":"PRRT_10000000a","url":"http://127.0.0.1:9/acme/shop/pull/1#discussion_r4294967308","resolved":false,"outdated":false,"latest":true,"replies":[],"written_on":"","outcome":"unread","valid":null,"why":"No model read it.","addressed":null}}],"git_truth":null,"consensus":null,"mentoring":null,"earlier":[],"basis":""}');
CREATE TABLE spending (
	id VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	cost_usd DOUBLE NOT NULL, 
	tokens BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE workers (
	id VARCHAR NOT NULL, 
	started_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	settings TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_reviews_pull ON reviews (pull);
CREATE INDEX ix_reviews_subject ON reviews (subject);
CREATE INDEX ix_reviews_created_at ON reviews (created_at);
CREATE INDEX ix_postings_pull ON postings (pull);
CREATE INDEX ix_pull_states_active ON pull_states (active);
CREATE INDEX ix_pull_states_status ON pull_states (status);
CREATE INDEX ix_hints_handled ON hints (handled);
CREATE INDEX ix_spending_at ON spending (at);
COMMIT;
