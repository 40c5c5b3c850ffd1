//! Saving a learner and resuming it.

use dynid_estimators::{
    KalmanRegression, Regression, Rls, SigmaPoints, UnscentedRegression, Variances,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{learn, record};

fn resumes_to_the_bit<R: Regression + Clone + Serialize + DeserializeOwned>(mut learner: R) {
    // The last regressor starts late, and the quiet stretch has the guard at work.
    let mut rows = record(1, 6, 400);
    rows[..100].iter_mut().for_each(|(x, _)| x[5] = 0.0);
    rows.extend(
        record(2, 6, 2000)
            .into_iter()
            .map(|(x, y)| (x.iter().map(|x| 1e-4 * x).collect(), 1e-4 * y)),
    );
    let mut resumed = learner.clone();
    for part in rows.chunks(70) {
        resumed = serde_json::from_str(&serde_json::to_string(&resumed).unwrap()).unwrap();
        assert_eq!(learn(&mut resumed, part), learn(&mut learner, part));
    }
}

#[test]
fn every_learner_resumes_to_the_bit() {
    let (rls, variances) =
        (Rls::new(6, 0.99).unwrap(), Variances { initial: 1e6, drift: 1e-6, noise: 1e-6 });
    resumes_to_the_bit(rls.clone());
    resumes_to_the_bit(rls.clone().without_guard());
    resumes_to_the_bit(rls.with_initial_variance(10.0).unwrap());
    resumes_to_the_bit(KalmanRegression::new(6, variances).unwrap());
    let points = SigmaPoints { alpha: 0.5, ..SigmaPoints::default() };
    resumes_to_the_bit(
        UnscentedRegression::new(6, variances).unwrap().with_sigma_points(points).unwrap(),
    );
}

#[track_caller]
fn refuses<R: Serialize + DeserializeOwned>(learner: &R, pointer: &str, value: Value, words: &str) {
    let mut saved = serde_json::to_value(learner).unwrap();
    *saved.pointer_mut(pointer).unwrap() = value;
    let message = serde_json::from_value::<R>(saved).err().unwrap().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn loading_validates() {
    let rls = Rls::new(2, 0.99).unwrap();
    refuses(&rls, "/forgetting", json!(1.5), "got 1.5");
    refuses(&rls, "/regressors", json!([]), "number of regressors");
    refuses(&rls, "/regressors/1/upper", json!([]), "column of U");
    refuses(&rls, "/regressors/0/diagonal", json!(-1), "entry of D");
    refuses(&rls, "/guard", json!([]), "guard's records");
    refuses(&rls, "/guard/0/count", json!(-1), "level of the guard");
    let unscented = UnscentedRegression::new(2, Variances::default()).unwrap();
    refuses(&unscented, "/filter/covariance", json!([1, 2, 2, 1]), "positive semidefinite");
    refuses(&unscented, "/filter/weights", json!([1]), "must have length");
    refuses(&unscented, "/filter/noise", json!(0), "R must be");
    refuses(&unscented, "/sigma_points/alpha", json!(0), "alpha");
}
