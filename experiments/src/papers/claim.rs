//! A paper's claim, and the verdict that the tables give.

use crate::data::table::table_row;

/// Two errors within this share of each other are level.
pub const TIE: f64 = 0.05;

table_row! {
    /// One claim with its evidence.
    Claim in "claims.parquet" {
        paper: String,
        number: usize,
        claim: String,
        published: String,
        measured: String,
        verdict: String,
        /// What has to be true for the claim to hold.
        rule: String,
    }
}

/// A claim before it has its place in the table.
pub struct Finding {
    pub claim: &'static str,
    pub rule: &'static str,
    pub published: String,
    pub measured: String,
    pub verdict: Verdict,
}

/// Numbers the findings of `paper` from 1.
pub fn numbered(paper: &str, findings: impl IntoIterator<Item = Finding>) -> Vec<Claim> {
    let place = |(finding, number): (Finding, usize)| Claim {
        paper: paper.to_owned(),
        number,
        claim: finding.claim.to_owned(),
        published: finding.published,
        measured: finding.measured,
        verdict: finding.verdict.words().to_owned(),
        rule: finding.rule.to_owned(),
    };
    findings.into_iter().zip(1..).map(place).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    HoldsByLess,
    InPart,
    Tie,
    DoesNotHold,
    NotTested,
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Holds,
        Self::HoldsByLess,
        Self::InPart,
        Self::Tie,
        Self::DoesNotHold,
        Self::NotTested,
    ];

    pub fn words(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::HoldsByLess => "holds, by less",
            Self::InPart => "holds in part",
            Self::Tie => "tie",
            Self::DoesNotHold => "does not hold",
            Self::NotTested => "not tested",
        }
    }

    pub fn when(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::DoesNotHold }
    }

    /// On the claim that one error is below another, from their `ratio`.
    pub fn lower(ratio: f64) -> Self {
        match ratio {
            _ if ratio.is_nan() => Self::NotTested,
            _ if (ratio - 1.0).abs() <= TIE => Self::Tie,
            _ => Self::when(ratio < 1.0),
        }
    }

    /// On a claim with several parts.
    pub fn of_parts(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<_> = parts.into_iter().filter(|part| *part != Self::NotTested).collect();
        match parts.first() {
            None => Self::NotTested,
            Some(&first) if parts.iter().all(|part| *part == first) => first,
            Some(_) if parts.contains(&Self::Holds) => Self::InPart,
            Some(_) => Self::DoesNotHold,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{self, *};

    #[test]
    fn verdicts_follow_the_ratios() {
        let verdict =
            |ratios: &[f64]| Verdict::of_parts(ratios.iter().copied().map(Verdict::lower));
        assert_eq!(verdict(&[0.7, 0.9]), Holds);
        assert_eq!(verdict(&[0.7, 0.98]), InPart);
        assert_eq!(verdict(&[1.02, 0.98]), Tie);
        assert_eq!(verdict(&[1.02, f64::INFINITY]), DoesNotHold);
        assert_eq!(verdict(&[f64::NAN]), NotTested);
    }
}
