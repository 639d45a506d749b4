BEGIN TRANSACTION;
CREATE TABLE adswitch_claims (
	hash INTEGER NOT NULL, 
	serial INTEGER NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "adswitch_claims" VALUES(1471323852733602413,8796093022212);
CREATE TABLE adswitch_decisions (
	serial INTEGER NOT NULL, 
	token INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	arm INTEGER NOT NULL, 
	probability DOUBLE NOT NULL, 
	holdout DOUBLE NOT NULL, 
	held INTEGER NOT NULL, 
	reward DOUBLE, 
	PRIMARY KEY (serial)
);
INSERT INTO "adswitch_decisions" VALUES(8796093022208,-4078767159477095851,1800000000.0,0,1.0,0.0,0,1.0);
INSERT INTO "adswitch_decisions" VALUES(8796093022209,6890698049077109548,1800000000.0,1,1.0,0.0,0,1.0);
INSERT INTO "adswitch_decisions" VALUES(8796093022210,-674277403245514236,1800000000.0,0,1.0,0.0,0,NULL);
INSERT INTO "adswitch_decisions" VALUES(8796093022211,1619035316258731039,1800000000.0,1,1.0,0.0,0,NULL);
INSERT INTO "adswitch_decisions" VALUES(8796093022212,-2671081669870176494,1800000000.0,0,1.0,0.0,0,NULL);
CREATE TABLE adswitch_experiments (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	stamp INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	due DOUBLE NOT NULL, 
	progress TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "adswitch_experiments" VALUES(1,'e',1666020665273802738,3041572248496497989,1800003600.05,'{"kept":8796093022208,"settled":8796093022210,"next":8796093022213,"settle_at":1800003600.05,"prune_at":1802592001.0,"chosen":5,"commits":[[2101550438639979493,8796093022208,4],[3049624104219831635,8796093022208,4],[5977538484800161875,8796093022208,5],[1666020665273802738,8796093022210,5]],"decisions":[3,2],"reward":[1.0,1.0],"groups":{},"period":10,"first_time":1800000000.0,"last_time":1800000000.0,"noticed":null}');
CREATE TABLE adswitch_policies (
	experiment INTEGER NOT NULL, 
	policy BLOB NOT NULL, 
	PRIMARY KEY (experiment)
);
INSERT INTO "adswitch_policies" VALUES(1,X'');
CREATE TABLE adswitch_server (
	id INTEGER NOT NULL, 
	secret TEXT NOT NULL, 
	admin_hash TEXT NOT NULL, 
	client_hash TEXT NOT NULL, 
	checked DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "adswitch_server" VALUES(1,'b031771726ca99f27699d1d6069cea83df96a26f35abd4763f185207ba5707f9','52c99785dfb4973fa6b13c9a93f9d9763ebf7963cef8cce22ec6065e26b7e73f','67d5712d7b5033d310caf09dcd056468318291563b8ecd31f5ffca58dbb2c62c',0.0);
CREATE TABLE adswitch_settings (
	experiment INTEGER NOT NULL, 
	origins TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	PRIMARY KEY (experiment)
);
INSERT INTO "adswitch_settings" VALUES(1,'[]','{"arms":[{"name":"A","payload":{"text":"hello"},"status":"active"},{"name":"B","payload":null,"status":"active"}],"policy":"adswitch","horizon":1000,"reward_window_seconds":3600.0,"sticky_seconds":3600.0,"retention_seconds":2592000.0,"holdout":0.0,"origins":[]}');
CREATE TABLE adswitch_totals (
	experiment INTEGER NOT NULL, 
	period INTEGER NOT NULL, 
	start INTEGER NOT NULL, 
	arm INTEGER NOT NULL, 
	trials INTEGER NOT NULL, 
	reward DOUBLE NOT NULL, 
	PRIMARY KEY (experiment, period, start, arm)
)
 WITHOUT ROWID

;
INSERT INTO "adswitch_totals" VALUES(1,10,1800000000000,0,1,1.0);
INSERT INTO "adswitch_totals" VALUES(1,10,1800000000000,1,1,1.0);
CREATE TABLE adswitch_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT adswitch_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "adswitch_version" VALUES('1');
CREATE INDEX adswitch_claims_by_serial ON adswitch_claims (serial);
COMMIT;
