-- A database in format 1, with a simulated rater halfway through. Never edit this file.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	rater_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	phrase_id INTEGER,
	expected INTEGER,
	rating DOUBLE,
	no_sense BOOLEAN NOT NULL,
	left_rating DOUBLE,
	right_rating DOUBLE,
	seconds DOUBLE,
	answered_at DATETIME,
	CONSTRAINT fk_answers_rater_id FOREIGN KEY(rater_id) REFERENCES raters (id),
	CONSTRAINT fk_answers_phrase_id FOREIGN KEY(phrase_id) REFERENCES phrases (id),
	CONSTRAINT uq_answers_rater_id_position UNIQUE (rater_id, position),
	CONSTRAINT uq_answers_rater_id_phrase_id UNIQUE (rater_id, phrase_id)
);
INSERT INTO "answers" VALUES(1,1,1,1,NULL,2.0,0,1.0,3.0,1.5,'2026-12-25 09:17:12.244442');
INSERT INTO "answers" VALUES(2,1,2,4,NULL,2.0,0,1.0,3.0,1.5,'2026-12-25 09:17:12.249590');
INSERT INTO "answers" VALUES(3,1,3,3,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "answers" VALUES(4,1,4,2,NULL,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE phrases (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	phrase TEXT NOT NULL,
	occurrence INTEGER NOT NULL,
	"left" TEXT,
	"right" TEXT,
	idiom TEXT,
	frequency DOUBLE,
	CONSTRAINT pk_phrases PRIMARY KEY (id),
	CONSTRAINT fk_phrases_study_id FOREIGN KEY(study_id) REFERENCES studies (id),
	CONSTRAINT uq_phrases_study_id_phrase_occurrence UNIQUE (study_id, phrase, occurrence)
);
INSERT INTO "phrases" VALUES(1,1,'spill the beans',1,'spill','the beans','spill the beans',NULL);
INSERT INTO "phrases" VALUES(2,1,'wash the plates',1,'wash','the plates','spill the beans',NULL);
INSERT INTO "phrases" VALUES(3,1,'pack the boxes',1,'pack','the boxes','spill the beans',NULL);
INSERT INTO "phrases" VALUES(4,1,'peel the potatoes',1,'peel','the potatoes','spill the beans',NULL);
CREATE TABLE raters (
	id INTEGER NOT NULL,
	study_id INTEGER NOT NULL,
	name TEXT NOT NULL,
	prolific_study TEXT,
	prolific_session TEXT,
	consent TEXT,
	consented_at DATETIME,
	practised INTEGER NOT NULL,
	last_seen DATETIME,
	excluded BOOLEAN NOT NULL,
	CONSTRAINT pk_raters PRIMARY KEY (id),
	CONSTRAINT fk_raters_study_id FOREIGN KEY(study_id) REFERENCES studies (id),
	CONSTRAINT uq_raters_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "raters" VALUES(1,1,'simulated',NULL,NULL,'Consent.','2026-12-25 09:17:12.229140',0,'2026-12-25 09:17:12.248753',0);
CREATE TABLE studies (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	"key" TEXT NOT NULL,
	status TEXT NOT NULL,
	scale_low DOUBLE NOT NULL,
	scale_high DOUBLE NOT NULL,
	design JSON NOT NULL,
	created_at DATETIME NOT NULL,
	CONSTRAINT pk_studies PRIMARY KEY (id),
	CONSTRAINT uq_studies_name UNIQUE (name),
	CONSTRAINT uq_studies_key UNIQUE ("key")
);
INSERT INTO "studies" VALUES(1,'fixture','a074c10923a17e4f','open',1.0,3.0,'{"consent": "Consent.", "instructions": "Instructions.", "quota": 3, "items": 100, "checks": 0, "hold_minutes": 15, "seed": 0, "completion_code": "CODE", "completion_url": ""}','2026-12-25 09:17:12.192907');
CREATE TABLE tryouts (
	visitor TEXT NOT NULL,
	phrase TEXT NOT NULL,
	rating DOUBLE,
	answered_at DATETIME NOT NULL,
	CONSTRAINT pk_tryouts PRIMARY KEY (visitor, phrase)
);
INSERT INTO "tryouts" VALUES('simulated','red herring',1.0,'2026-12-25 09:17:12.252026');
CREATE INDEX ix_answers_phrase_id ON answers (phrase_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('answers',4);
COMMIT;
