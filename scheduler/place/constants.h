/* Every tuning constant of placement. docs/policy.md gives the rules that use them. */
#ifndef INCR_PLACE_CONSTANTS_H
#define INCR_PLACE_CONSTANTS_H

static const double PLAN_DEPTH = 2;
static const double BRIEF_US = 50;
static const double URGENT_CANDIDATES = 32;
static const double RELAXED_CANDIDATES = 2;
static const double TRANSFER_WEIGHT = 2;
static const double URGENCY_WEIGHT = 0.9;
static const double PRIORITY_BONUS = 1;
static const double PROBE_BONUS = 0.25;
static const double STRETCH = 0.45;
static const double SLOW_RATIO = 2;
static const double GUESSED_AREA_SHARE = 0.4;
static const double STREAM_FORECAST = 0.25;
static const double RETRY_BUDGET = 0.01;
static const double RETRY_GAIN_SHARE = 0.5;
static const double PATIENCE_US = 2000;
static const double STALL_US = 1e6;
static const double EDGE_TRANSFERS = 1;
static const double VETO_PRICE = 1;
static const double X_TRACE = 0;
static const double GATE_US = 200;
static const double GATE_MEMORY = 8;
static const double UNEVEN_SPREAD = 0.2;
static const double LAUNCH_US = 15;
static const double SLOWDOWN_MEMORY = 32;
static const double PROBE_HORIZON_SHARE = 0.5;
static const double UNSEEN_SHARE = 0.4;
static const double RETRY_LEAST_GAIN = 0.08;
static const double RETRY_DECAY = 0.7;
static const double TELLING_FETCH_US = 100;
static const double HEAD_START = 0.25;
static const double X_PRIO = 1;
static const double X_BOOK = 1;
static const double X_EPS = 1;
static const double X_AFF = 1;
static const double X_RD = 1;
static const double X_CLIP = 2;
static const double X_FREE = 1;
static const double X_PEER = 0.75;
static const double X_CAP = 2;
static const double PROBE_OPTIMISM = 0.5;
static const double PROBE_RISK = 0.15;
static const double RETRY_REACH = 10;
static const double REST_SHARE = 0.02;
static const double X_BR = 1;
static const double X_INBOX = 1;

#endif
