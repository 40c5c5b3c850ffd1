//! Files in and out: users' measurements, and tables of results.
