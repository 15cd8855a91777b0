-- A gradebook as format version 1 stores it. Never regenerate this file.
BEGIN TRANSACTION;
CREATE TABLE decisions (
            id INTEGER PRIMARY KEY,
            student TEXT NOT NULL,
            question TEXT NOT NULL,
            kind TEXT NOT NULL,
            score REAL,
            text TEXT NOT NULL,
            rubric TEXT NOT NULL,
            basis TEXT NOT NULL,
            made_at TEXT NOT NULL
        );
INSERT INTO "decisions" VALUES(1,'s01','why','mark',3.0,'Good.','["Names the cause"]','{"answer": "Because.", "max_score": 4.0}','2026-12-25T21:44:48+00:00');
INSERT INTO "decisions" VALUES(2,'s01','split','override',8.0,'unclear','[]','{"digest": "work", "score": 5.0, "max_score": 10.0}','2026-12-25T21:44:48+00:00');
INSERT INTO "decisions" VALUES(3,'s01','','comment',NULL,'Well done.','[]','{"digest": "work", "score": 11.0, "max_score": 20.0}','2026-12-25T21:44:48+00:00');
CREATE TABLE notebooks (student TEXT PRIMARY KEY, html BLOB NOT NULL);
INSERT INTO "notebooks" VALUES('s01',X'7801B329B0ABB0D12FB003000B5F027C');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('outline','{"name": "sample", "title": "Sample assignment", "questions": [{"id": "mean", "title": "mean", "prompt": "Return $\\frac{1}{n}\\sum_i x_i$.", "points": 6.0, "written": false, "rubric": []}, {"id": "split", "title": "Split by date", "prompt": "Split the rows.", "points": 10.0, "written": false, "rubric": []}, {"id": "why", "title": "Why it works", "prompt": "Explain.", "points": 4.0, "written": true, "rubric": [["Names the cause", 3.0], ["Gives an example", 1.0]]}], "data_note": "The data is synthetic."}');
INSERT INTO "settings" VALUES('policy','{"path": "policy.toml", "text": "\nversion = 1\ndue = 2031-03-03T23:59:00\ntimezone = \"Europe/Berlin\"\n[late]\npercent_per_day = 10\nmax_percent = 25\n[extensions]\nextended = 2031-03-06\n"}');
CREATE TABLE submissions (
            student TEXT PRIMARY KEY,
            status TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            digest TEXT NOT NULL,
            revision INTEGER NOT NULL DEFAULT 1,
            published INTEGER NOT NULL DEFAULT 0,
            origin TEXT NOT NULL,
            result TEXT NOT NULL
        );
INSERT INTO "submissions" VALUES('s01','graded','print of work','work',4,0,'{"details": {}, "key": "0042", "late": true, "lms": "canvas", "name": "", "student": "s01", "submitted_at": ""}','{"student": "s01", "assignment": "sample", "status": "graded", "max_score": 20.0, "questions": [{"id": "mean", "status": "passed", "score": 6.0, "max_score": 6.0, "message": "", "mistake": "", "example": "", "cell": 1, "public_passed": 0, "public_total": 0, "written": false, "answer": ""}, {"id": "split", "status": "partial", "score": 5.0, "max_score": 10.0, "message": "A value is wrong.", "mistake": "", "example": "", "cell": 2, "public_passed": 0, "public_total": 0, "written": false, "answer": ""}, {"id": "why", "status": "pending", "score": 0.0, "max_score": 4.0, "message": "", "mistake": "", "example": "", "cell": null, "public_passed": 0, "public_total": 0, "written": true, "answer": "Because."}], "findings": [{"kind": "shuffled-split", "message": "m", "fix": "f", "question": "split", "cell": 2, "line": 1, "timeline": []}], "notes": [], "message": "", "protection": "", "score": 11.0}');
CREATE INDEX decisions_by_student ON decisions (student);
COMMIT;
PRAGMA application_id = 1312966482;
PRAGMA user_version = 1;
